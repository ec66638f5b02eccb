/* Writing a file as the commands do: it appears whole or not at all, keeps the mode of the one that it replaces, and is
 * compressed if its name ends in .gz or .zst. A pipe or a device is written in place. */
#ifndef WARPSIGHT_OUTPUT_H
#define WARPSIGHT_OUTPUT_H

#include "warpsight.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_file ws_file;

WS_API ws_file *ws_file_create(const char *path, ws_error *error);
/* False once a write has failed; ws_file_commit then says why. */
WS_API bool ws_file_write(ws_file *file, const void *bytes, size_t length);
WS_API bool ws_file_commit(ws_file *file, ws_error *error);
/* Without a commit, whatever was at the path stays as it was. */
WS_API void ws_file_close(ws_file *file);

#ifdef __cplusplus
}
#endif

#endif
