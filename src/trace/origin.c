#include "trace/origin.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/checksum.h"
#include "timeline/index/index.h"

enum { PIECE_BYTES = 256 << 10, PIECES_AT_ONCE = 1024 };

bool index_path_of(const char *trace, Buffer *path) {
    Text name = text_of(trace);
    while (name.length > 1 && text_ends(name, "/"))
        name.length--;
    path->length = 0;
    buffer_format(path, "%.*s" INDEX_SUFFIX, TEXT_ARGS(name));
    return buffer_seal(path);
}

static void fold(uint64_t *sum, const uint64_t *numbers, size_t count) {
    uint64_t pair[] = {*sum, checksum_of((Text){(const char *)numbers, count * sizeof *numbers})};
    *sum = checksum_of((Text){(const char *)pair, sizeof pair});
}

typedef struct Summing {
    FileStream *file;
    uint64_t offset, sums[PIECES_AT_ONCE];
    char *pieces; // one for each worker
} Summing;

static bool sum_piece(void *context, size_t job, size_t worker) {
    Summing *summing = context;
    ws_error error = {WS_OK};
    char *piece = summing->pieces + worker * PIECE_BYTES;
    size_t length = file_stream_read_at(summing->file, summing->offset + job * PIECE_BYTES, piece, PIECE_BYTES, &error);
    summing->sums[job] = checksum_of((Text){piece, length});
    return error.status == WS_OK;
}

static bool add_content(const ReadOptions *options, FileStream *file, Origin *origin, ws_error *error) {
    Summing summing = {file, .pieces = malloc(options->threads * PIECE_BYTES)};
    if (!summing.pieces) return fail_memory(error);
    for (; summing.offset < file->size && error->status == WS_OK;
         summing.offset += (uint64_t)PIECES_AT_ONCE * PIECE_BYTES) {
        size_t pieces = MIN((file->size - summing.offset - 1) / PIECE_BYTES + 1, (size_t)PIECES_AT_ONCE);
        if (!parallel_for(options->threads, pieces, sum_piece, &summing))
            error_set(error, WS_ERROR_IO, "the file could not be read to its end");
        else if (options->progress && !options->progress(options->progress_context, 0, file->size))
            error_set(error, WS_ERROR_CANCELLED, "cancelled");
        fold(&origin->content, summing.sums, pieces);
    }
    free(summing.pieces);
    return error->status == WS_OK;
}

typedef struct Survey {
    const ws_trace *trace;
    bool wants_content;
    Origin origin;
    struct timespec changed; // of the trace's own file
    ws_error *error;
} Survey;

static bool add_file(Survey *survey, FileStream *file) {
    struct stat about;
    if (fstat(file->descriptor, &about)) return fail_system(survey->error, errno, "cannot read");
    uint64_t stamp[] = {about.st_ino, (uint64_t)about.st_mtim.tv_sec, (uint64_t)about.st_mtim.tv_nsec,
                        (uint64_t)about.st_ctim.tv_sec, (uint64_t)about.st_ctim.tv_nsec};
    survey->origin.size += (uint64_t)about.st_size;
    fold(&survey->origin.stamp, stamp, COUNT_OF(stamp));
    if (file == survey->trace->file) survey->changed = about.st_ctim;
    return !survey->wants_content || add_content(&survey->trace->options, file, &survey->origin, survey->error);
}

// One that is absent or empty holds nothing of the trace.
static bool add_named(Survey *survey, const char *stem, const char *between, const char *name) {
    Buffer path = {0};
    struct stat about;
    buffer_format(&path, "%s%s%s", stem, between, name);
    if (!buffer_seal(&path)) fail_memory(survey->error);
    FileStream *file = !path.failed && !stat(path.data, &about) && S_ISREG(about.st_mode) && about.st_size
                           ? file_stream_open(path.data, survey->error)
                           : NULL;
    if (file && file->is_regular) add_file(survey, file);
    if (file) stream_close(&file->stream);
    buffer_free(&path);
    return survey->error->status == WS_OK;
}

static bool add_folder(Survey *survey) {
    struct dirent **entries;
    int count = scandir(survey->trace->path, &entries, NULL, versionsort);
    if (count < 0) return fail_system(survey->error, errno, "cannot open");
    for (int i = 0; i < count; i++) {
        if (survey->error->status == WS_OK) add_named(survey, survey->trace->path, "/", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return survey->error->status == WS_OK;
}

// SQLite keeps a database's latest changes in a log beside the file itself.
static bool add_log(Survey *survey) {
    char *target = realpath(survey->trace->path, NULL);
    bool ok = add_named(survey, target ? target : survey->trace->path, "-", "wal");
    free(target);
    return ok;
}

static bool look(Survey *survey) {
    const ws_trace *trace = survey->trace;
    survey->origin = (Origin){0};
    if (trace->format->container == IN_FOLDER) return add_folder(survey);
    return add_file(survey, trace->file) && (trace->format->container != IN_DATABASE || add_log(survey));
}

// Renaming or deleting a file changes its ctime but not its content, so that time is left out here.
bool origin_is_unchanged(ws_trace *trace, ws_error *error) {
    struct stat about;
    if (!trace->file || trace->format->container != IN_FILE || fstat(trace->file->descriptor, &about)) return true;
    Origin now = {(uint64_t)about.st_size,
                  (uint64_t)about.st_mtim.tv_sec * 1000000000 + (uint64_t)about.st_mtim.tv_nsec};
    if (!trace->timeline) trace->origin = now;
    return (now.size == trace->origin.size && now.stamp == trace->origin.stamp) ||
           FAIL(error, WS_ERROR_IO, "the file has changed since it was first read; open it again");
}

// A write within the same tick of the file system's clock would leave the stamp as it is.
static void wait_out_tick(struct timespec changed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double tick = changed.tv_nsec ? 0.02 : 2,
           age = (double)(now.tv_sec - changed.tv_sec) + (double)(now.tv_nsec - changed.tv_nsec) / 1e9;
    int64_t rest = (int64_t)(1e9 * (tick - MAX(age, 0)));
    if (rest > 0) nanosleep(&(struct timespec){rest / 1000000000, rest % 1000000000}, NULL);
}

bool origin_describe(const ws_trace *trace, Buffer *out, ws_error *error) {
    Survey survey = {trace, .error = error};
    buffer_format(out, "{\"writer\":\"%s\",\"format\":\"%s\"", ws_version(), trace->format->name);
    if (trace_can_reopen(trace) && !trace->companion.handle && look(&survey)) {
        uint64_t stamp = survey.origin.stamp;
        wait_out_tick(survey.changed);
        survey.wants_content = true;
        if (look(&survey))
            buffer_format(out, ",\"size\":%" PRIu64 ",\"stamp\":%" PRIu64 ",\"content\":%" PRIu64, survey.origin.size,
                          stamp, survey.origin.content);
    }
    buffer_char(out, '}');
    return error->status == WS_OK && (buffer_seal(out) || fail_memory(error));
}

// A spool is written through mappings, which need not change its times.
bool origin_matches(const ws_trace *trace, Value described, ws_error *error) {
    Survey survey = {trace, .error = error};
    Origin origin;
    if (!value_to_uint(value_member(described, "size"), &origin.size) ||
        !value_to_uint(value_member(described, "stamp"), &origin.stamp) ||
        !value_to_uint(value_member(described, "content"), &origin.content) || !look(&survey) ||
        survey.origin.size != origin.size)
        return false;
    if (survey.origin.stamp == origin.stamp && trace->format->container != IN_FOLDER) return true;
    survey.wants_content = true;
    return look(&survey) && survey.origin.content == origin.content;
}
