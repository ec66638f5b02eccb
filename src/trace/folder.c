#include "trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "record/folder.h"
#include "timeline/index/index.h"
#include "trace/dumps.h"
#include "trace/archive.h"

// CUTracer's hang snapshots have the suffix too, but are no traces.
bool is_named_as_trace(const char *path) {
    Text name;
    compression_of_name(path, &name);
    return text_ends(name, ".ndjson") && !text_ends(name, "_warp_status_summary.ndjson");
}

static bool is_named_as_timeline(const char *path) {
    Text name;
    compression_of_name(path, &name);
    if (text_ends(name, ".xz") || text_ends(name, ".bz2")) name = text_between(name.data, strrchr(path, '.'));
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
    if (is_clp_archive(path)) return kind != WS_TIMELINE;
    struct stat status;
    if (stat(path, &status)) return keeps_unreadable && is_named_as_timeline(path);
    if (!S_ISREG(status.st_mode) && !is_spool_folder(path)) return false;
    if (keeps_unreadable && is_named_as_timeline(path)) return true;
    ws_error error;
    ws_trace *trace = ws_trace_open(path, NULL, &error);
    bool is_wanted = trace ? kind == ANY_KIND || (int)ws_trace_kind(trace) == kind
                           : error.status != WS_ERROR_FORMAT || (kind != WS_TIMELINE && is_named_as_trace(path));
    if (trace && !strcmp(ws_trace_format(trace), "cubin")) is_wanted = false; // it lies beside its trace
    ws_trace_close(trace);
    return is_wanted;
}

static bool keep_those_that_belong(FolderTraces *traces, int kind, bool keeps_unreadable) {
    ARRAY(bool) is_dump = {0};
    bool ok = ARRAY_EXTEND(is_dump, traces->paths.count) &&
              dumps_mark(traces->paths.items, traces->paths.count, is_dump.items);
    size_t kept = 0;
    for (size_t i = 0; ok && i < traces->paths.count; i++) {
        traces->dumps += is_dump.items[i];
        if (is_dump.items[i] ? traces->takes_dumps : belongs(traces->paths.items[i], kind, keeps_unreadable))
            traces->paths.items[kept++] = traces->paths.items[i];
    }
    traces->paths.count = kept;
    ARRAY_FREE(is_dump);
    return ok;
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
    Buffer path = {0};
    for (int i = 0; i < count; i++) {
        path.length = 0;
        buffer_format(&path, "%s%s%s", folder, text_ends(text_of(folder), "/") ? "" : "/", entries[i]->d_name);
        free(entries[i]);
        bool is_spare = buffer_seal(&path) && is_index_beside_trace(path.data);
        traces->entries -= is_spare;
        if (path.failed || is_spare) continue;
        const char *kept = arena_copy(arena, buffer_view(&path)).data;
        path.failed |= !kept || !ARRAY_ADD(traces->paths, kept);
    }
    free(entries);
    bool failed = path.failed || !keep_those_that_belong(traces, kind, keeps_unreadable);
    buffer_free(&path);
    return !failed || fail_memory(error);
}
