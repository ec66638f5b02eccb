#include "trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "record/folder.h"
#include "timeline/index/index.h"
#include "trace/archive.h"
#include "trace/dumps.h"
#include "trace/format.h"

static Text name_unpacked(const char *path) {
    Text name;
    compression_of_name(path, &name);
    return text_ends(name, ".xz") || text_ends(name, ".bz2") ? text_between(path, strrchr(path, '.')) : name;
}

// CUTracer's hang snapshots have the suffix too, but are no traces.
bool is_named_as_trace(const char *path) {
    Text name = name_unpacked(path);
    return text_ends(name, ".ndjson") && !text_ends(name, "_warp_status_summary.ndjson");
}

static bool is_named_as_timeline(const char *path) {
    Text name = name_unpacked(path);
    return text_ends(name, ".json") || text_ends(name, ".sqlite") || text_ends(name, ".nsys-rep") ||
           text_ends(name, ".ranks") || text_ends(name, INDEX_SUFFIX);
}

bool proved_to_be_no_trace(const char *path, const char *message) {
    ws_trace *trace = is_named_as_trace(path) || strstr(message, "cut short") ? NULL : ws_trace_open(path, NULL, NULL);
    bool is_recognized = trace != NULL;
    ws_trace_close(trace);
    return is_recognized;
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

static bool is_report_beside_export(const char *path) {
    char export[PATH_MAX];
    int stem = (int)(strlen(path) - strlen("nsys-rep"));
    return text_ends(text_of(path), ".nsys-rep") &&
           snprintf(export, sizeof export, "%.*ssqlite", stem, path) < PATH_MAX && !access(export, F_OK);
}

// A file that is named like a trace stays even if it is broken or cannot be opened, so that its error is reported.
static bool belongs(const char *path, int kind) {
    if (is_clp_archive(path)) return kind != WS_TIMELINE;
    bool is_named_so = (kind != WS_TIMELINE && is_named_as_trace(path)) ||
                       (kind != WS_INSTRUCTIONS && is_named_as_timeline(path) && !is_report_beside_export(path));
    struct stat status;
    if (stat(path, &status)) return is_named_so;
    if (!S_ISREG(status.st_mode) && !is_spool_folder(path)) return false;
    ws_error error;
    ws_trace *trace = ws_trace_open(path, NULL, &error);
    if (!trace) return error.status != WS_ERROR_FORMAT || (is_named_so && !strstr(error.message, FOREIGN_DATABASE));
    // A cubin lies beside its trace.
    bool is_wanted =
        (kind == ANY_KIND || (int)ws_trace_kind(trace) == kind) && strcmp(ws_trace_format(trace), "cubin") != 0;
    ws_trace_close(trace);
    return is_wanted;
}

static bool keep_those_that_belong(FolderTraces *traces, int kind) {
    ARRAY(bool) is_dump = {0};
    bool ok = ARRAY_EXTEND(is_dump, traces->paths.count) &&
              dumps_mark(traces->paths.items, traces->paths.count, is_dump.items);
    size_t kept = 0;
    for (size_t i = 0; ok && i < traces->paths.count; i++) {
        traces->dumps += is_dump.items[i];
        if (is_dump.items[i] ? traces->takes_dumps : belongs(traces->paths.items[i], kind))
            traces->paths.items[kept++] = traces->paths.items[i];
        else if (traces->named_count < COUNT_OF(traces->left_out))
            traces->left_out[traces->named_count++] = strrchr(traces->paths.items[i], '/') + 1;
    }
    traces->paths.count = kept;
    ARRAY_FREE(is_dump);
    return ok;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

bool folder_traces(const char *folder, int kind, Arena *arena, FolderTraces *traces, ws_error *error) {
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
    bool failed = path.failed || !keep_those_that_belong(traces, kind);
    buffer_free(&path);
    return !failed || fail_memory(error);
}
