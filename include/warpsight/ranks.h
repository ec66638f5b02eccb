/* For sharing the work of ws_ranks_reduce among machines. */
#ifndef WARPSIGHT_RANKS_H
#define WARPSIGHT_RANKS_H

#include "warpsight.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The paths that `warpsight analyze ranks` takes from a folder. Each has a NUL after it, and an empty one ends the
 * list. For the caller to free(). */
WS_API char *ws_ranks_list(const char *folder, ws_error *error);
/* The reduced text of a file that could not be reduced, such as one whose machine died. For the caller to free(). */
WS_API char *ws_ranks_failure(const char *path, const char *cause, ws_error *error);

#ifdef __cplusplus
}
#endif

#endif
