#include "trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "record/folder.h"
#include "timeline/index/index.h"

// CUTracer's hang snapshots have the suffix too, but are no traces.
bool is_named_as_trace(const char *path) {
    Text name;
    compression_of_name(path, &name);
    return text_ends(name, ".ndjson") && !text_ends(name, "_warp_status_summary.ndjson");
}

static bool is_named_as_timeline(const char *path) {
    Text name;
    compression_of_name(path, &name);
    return text_ends(name, ".json") || text_ends(name, ".sqlite") || text_ends(name, ".nsys-rep") ||
           text_ends(name, ".ranks") || text_ends(name, INDEX_SUFFIX);
}

bool is_index_of(const char *path, const char *trace) {
    Text rest = text_of(path), name = text_of(trace);
    while (name.length > 1 && text_ends(name, "/"))
        name.length--;
    return rest.length > name.length && text_equal((Text){path, name.length}, name) &&
           text_is(text_from(rest, name.length), INDEX_SUFFIX);
}

// Then the trace stands for both.
static bool is_index_beside_trace(char *path) {
    if (!text_ends(text_of(path), INDEX_SUFFIX)) return false;
    char *suffix = path + strlen(path) - strlen(INDEX_SUFFIX);
    *suffix = '\0';
    bool has_trace = !access(path, F_OK);
    *suffix = *INDEX_SUFFIX;
    return has_trace;
}

// A file that is broken or cannot be opened stays, so that its error is reported.
static bool belongs(const char *path, int kind, bool keeps_unreadable) {
    struct stat status;
    if (stat(path, &status) || !(S_ISREG(status.st_mode) || is_spool_folder(path))) return false;
    if (keeps_unreadable && is_named_as_timeline(path)) return true;
    ws_error error;
    ws_trace *trace = ws_trace_open(path, NULL, &error);
    bool is_wanted = trace ? kind == ANY_KIND || (int)ws_trace_kind(trace) == kind
                           : error.status != WS_ERROR_FORMAT || (kind != WS_TIMELINE && is_named_as_trace(path));
    if (trace && !strcmp(ws_trace_format(trace), "cubin")) is_wanted = false; // it lies beside its trace
    ws_trace_close(trace);
    return is_wanted;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

bool folder_traces(const char *folder, int kind, bool keeps_unreadable, Arena *arena, FolderTraces *traces,
                   ws_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0) {
        fail_system(error, errno, "cannot open");
        error_name_file(error, folder);
        return false;
    }
    traces->entries = (size_t)count;
    traces->has_archive = text_ends(text_of(folder), ".clp");
    Buffer path = {0};
    for (int i = 0; i < count; i++) {
        path.length = 0;
        buffer_format(&path, "%s%s%s", folder, text_ends(text_of(folder), "/") ? "" : "/", entries[i]->d_name);
        traces->has_archive |= text_ends(text_of(entries[i]->d_name), ".clp");
        free(entries[i]);
        bool is_spare = buffer_seal(&path) && is_index_beside_trace(path.data);
        traces->entries -= is_spare;
        if (path.failed || is_spare || !belongs(path.data, kind, keeps_unreadable)) continue;
        const char *kept = arena_copy(arena, buffer_view(&path)).data;
        path.failed |= !kept || !ARRAY_ADD(traces->paths, kept);
    }
    free(entries);
    bool failed = path.failed;
    buffer_free(&path);
    return !failed || fail_memory(error);
}
