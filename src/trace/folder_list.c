// A folder's traces, for callers of the public interface.
#include "base/buffer.h"
#include "record/folder.h"
#include "trace/folder.h"

char *ws_folder_traces(const char *folder, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    Arena arena = {0};
    FolderTraces traces = {0};
    Buffer out = {0};
    if (is_spool_folder(folder))
        buffer_add(&out, folder, strlen(folder) + 1);
    else if (folder_traces(folder, ANY_KIND, &arena, &traces, error))
        for (size_t i = 0; i < traces.paths.count; i++)
            buffer_add(&out, traces.paths.items[i], strlen(traces.paths.items[i]) + 1);
    if (!buffer_seal(&out)) fail_memory(error);
    if (error->status != WS_OK) buffer_free(&out);
    ARRAY_FREE(traces.paths);
    arena_free(&arena);
    return out.data;
}
