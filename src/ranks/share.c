// What a caller needs to share the reduction of ranks among machines.
#include "ranks/saved.h"
#include "record/folder.h"
#include "trace/folder.h"
#include "warpsight/ranks.h"

static char *finish(Buffer *out, ws_error *error) {
    if (!buffer_seal(out)) {
        fail_memory(error);
        buffer_free(out);
    }
    return out->data;
}

char *ws_ranks_list(const char *folder, ws_error *error) {
    if (error) error->status = WS_OK;
    Arena arena = {0};
    FolderTraces traces = {.takes_dumps = true};
    Buffer out = {0};
    bool ok = is_spool_folder(folder) ? ARRAY_ADD(traces.paths, folder) || fail_memory(error)
                                      : folder_traces(folder, WS_TIMELINE, &arena, &traces, error);
    for (size_t i = 0; ok && i < traces.paths.count; i++)
        buffer_add(&out, traces.paths.items[i], strlen(traces.paths.items[i]) + 1);
    ARRAY_FREE(traces.paths);
    arena_free(&arena);
    return ok ? finish(&out, error) : NULL;
}

char *ws_ranks_failure(const char *path, const char *cause, ws_error *error) {
    if (error) error->status = WS_OK;
    Buffer out = {0};
    line_write_failure(&out, text_of(path), cause);
    return finish(&out, error);
}
