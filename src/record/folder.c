// Files are read one after another, a chunk at a time.
#include "record/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/events.h"
#include "json/emit.h"

const char *const SPOOL_SOURCE_NAMES[SPOOL_SOURCES] = {"python", "torch", "nvtx", "cuda", "nvml"};

typedef struct FolderReader {
    SpoolEvents events;
    const char *folder;
    ARRAY(uint32_t) numbers; // of its files
    size_t next;
    uint64_t done; // bytes of the files before that
    SpoolReader file;
    Map exit_index; // by file
    ARRAY(int64_t) exits;
} FolderReader;

static bool number_of_file(const char *name, uint32_t *number) {
    Text rest = text_of(name), digits = text_take_digits(&rest, 10);
    uint64_t value;
    if (!text_is(rest, SPOOL_SUFFIX) || !text_to_uint(digits, 10, &value) || value >= NONE) return false;
    *number = (uint32_t)value;
    return true;
}

// How much of it there is.
static size_t read_session(const char *folder, void *into, size_t size) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" SPOOL_SESSION_NAME, folder) >= PATH_MAX) return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return 0;
    ssize_t length = read(file, into, size);
    close(file);
    return (size_t)MAX(length, 0);
}

bool is_spool_folder(const char *path) {
    char magic[sizeof SPOOL_SESSION_MAGIC];
    return read_session(path, magic, sizeof magic) == sizeof magic && !memcmp(magic, SPOOL_SESSION_MAGIC, sizeof magic);
}

void spool_folder_remove(const char *path) {
    DIR *folder = opendir(path);
    uint32_t number;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (number_of_file(entry->d_name, &number) || !strcmp(entry->d_name, SPOOL_SESSION_NAME))
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder) closedir(folder);
    rmdir(path);
}

static bool is_time(int64_t time) {
    return time >= 0 && time < SPOOL_LATEST_TIME;
}

static bool add_status(SpoolEvents *events, const SpoolItem *item) {
    if (item->head.id >= SPOOL_SOURCES) return false;
    SourceReport *source = &events->report->sources[item->head.id];
    if (!item->text.length) events->process.sources |= BIT(item->head.id);
    if (!*source->reason) snprintf(source->reason, sizeof source->reason, "%.*s", TEXT_ARGS(item->text));
    return true;
}

// False for a kind that does not belong in stream 0.
static bool add_description(FolderReader *reader, const SpoolItem *item) {
    SpoolEvents *events = &reader->events;
    uint32_t id = item->head.id;
    switch (item->head.kind) {
    case SPOOL_PROCESS:
        events->process.pid = id;
        if (item->text.length) events_name_process(events, (EventTrack){id, id}, item->text);
        return true;
    case SPOOL_THREAD_NAME: events_name_thread(events, (EventTrack){events->process.pid, id}, item->text); return true;
    case SPOOL_EXIT:
        events->failed |= !ARRAY_ADD(reader->exits, item->head.time) ||
                          !map_put(&reader->exit_index, id, (uint32_t)reader->exits.count - 1);
        return true;
    case SPOOL_STATUS: return add_status(events, item);
    case SPOOL_NAME:
    case SPOOL_FUNCTION: events_define(events, item); return true;
    case SPOOL_DEVICE: device_define(events, item); return true;
    case SPOOL_CONTEXT:
        events->failed |= !map_put(&events->process.contexts, id, item->context.device & INT32_MAX);
        return true;
    case SPOOL_RANK: ranks_note(events, &item->rank); return true;
    case SPOOL_CACHE: return events->process.has_cache = true;
    default: return false;
    }
}

static bool begin_process(FolderReader *reader, ReadReport *report) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%u" SPOOL_SUFFIX, reader->folder, reader->numbers.items[reader->next]);
    reader->file.file = file_stream_open(path, &report->error);
    if (!reader->file.file) {
        error_name_file(&report->error, basename(path));
        return false;
    }
    reader->events.process.first_slice = (uint32_t)slice_count(&reader->events.builder->timeline);
    reader->events.process.first_sequence = (uint32_t)reader->events.builder->timeline.sequences.count;
    SpoolItem item;
    for (reader->file.next = 0; spool_next_chunk(&reader->file, true, report);)
        while (spool_next_item(&reader->file, &item, report))
            if (!is_time(item.head.time) || !add_description(reader, &item))
                spool_note_damage(report, DAMAGE_BAD_ENTRY, item.offset);
    reader->file.next = 0;
    return true;
}

static void add_chunk(FolderReader *reader, ReadReport *report) {
    SpoolEvents *events = &reader->events;
    HostThread *thread = host_thread(events, &reader->file.chunk);
    if (!thread) return;
    for (SpoolItem item; spool_next_item(&reader->file, &item, report);)
        if (!is_time(item.head.time) ||
            !(host_add(events, thread, &item) || device_add(events, &item) || memory_add(events, thread, &item)))
            spool_note_damage(report, DAMAGE_BAD_ENTRY, item.offset);
    events->process.last = MAX(events->process.last, thread->last);
    if (reader->file.chunk.is_cut) host_end_thread(events, thread, thread->last);
}

// What is still open lasts until the process was last known to be alive.
static void end_process(FolderReader *reader) {
    SpoolEvents *events = &reader->events;
    SpoolProcess *process = &events->process;
    uint32_t exit = map_get(&reader->exit_index, reader->numbers.items[reader->next++]);
    int64_t end = MAX(process->last, exit == NONE ? events->session.watched_until : reader->exits.items[exit]);
    for (size_t i = 0; i < process->threads.count; i++)
        host_end_thread(events, &process->threads.items[i], end);
    spans_end(events, events->session.failure ? process->last : end);
    memory_end_process(events);
    waits_end_process(events);
    steps_end_process(events);
    for (SpoolSource source = 0; source < SPOOL_SOURCES; source++)
        events->report->sources[source].processes += (process->sources & BIT(source)) != 0;
    map_free(&process->definition_index);
    map_free(&process->thread_index);
    map_free(&process->gpu_index);
    map_free(&process->contexts);
    map_free(&process->next_pieces);
    map_free(&process->stream_tracks);
    ARRAY_FREE(process->definitions);
    ARRAY_FREE(process->threads);
    *process = (SpoolProcess){0};
    stream_close(&reader->file.file->stream);
    reader->file.file = NULL;
}

static void write_sources(const SpoolReport *report, Buffer *out) {
    for (int i = 0; i < SPOOL_SOURCES; i++) {
        const SourceReport *source = &report->sources[i];
        buffer_format(out, "%c\"%s\":{\"processes\":%u,\"events\":%" PRIu64 ",\"reason\":", i ? ',' : '{',
                      SPOOL_SOURCE_NAMES[i], source->processes, source->events);
        emit_string(out, text_of(source->reason));
        buffer_char(out, '}');
    }
    buffer_char(out, '}');
}

static void add_member(SpoolEvents *events, Text key, Buffer *value) {
    events->failed |= value->failed || !builder_add_member(events->builder, key, buffer_view(value));
    value->length = 0;
}

static void conclude(SpoolEvents *events, Damage *damage) {
    const SpoolSession *session = &events->session;
    Timeline *timeline = &events->builder->timeline;
    Buffer value = {0};
    bool is_unfinished = session->switches & 1;
    if (is_unfinished) damage_note(damage, DAMAGE_INCOMPLETE_CAPTURE, AT_EVENT, 0);
    timeline->facts.producer = events_name(events, TEXT("warpsight record"));
    timeline->facts.epoch = session->wall_clock_at_start;
    timeline->facts.has_order = true;
    // How many records CUPTI held is not known, so each such process counts for one.
    events->report->dropped = session->dropped + (events->report->holding = session->holding);
    builder_note_dropped(events->builder, events->report->dropped);
    buffer_uint(&value, events->report->dropped);
    add_member(events, TEXT("\"droppedRecords\""), &value);
    if (session->has_windows || session->failure || is_unfinished) {
        buffer_string(&value, "true");
        add_member(events, TEXT("\"isPiece\""), &value);
        for (size_t i = 0; i < timeline->pools.count; i++)
            timeline->pools.items[i].is_window = true;
    }
    device_describe_all(events);
    ranks_conclude(events);
    write_sources(events->report, &value);
    add_member(events, TEXT("\"recordedSources\""), &value);
    buffer_free(&value);
}

static void read_process(FolderReader *reader, const ReadOptions *options, ReadReport *report) {
    if (!begin_process(reader, report)) return;
    while (!reader->events.failed && report->error.status == WS_OK && spool_next_chunk(&reader->file, false, report)) {
        add_chunk(reader, report);
        if (options && options->progress &&
            !options->progress(options->progress_context, reader->done + reader->file.next, 0))
            error_set(&report->error, WS_ERROR_CANCELLED, "cancelled");
    }
    reader->done += reader->file.next;
    end_process(reader);
}

static void release(FolderReader *reader) {
    buffer_free(&reader->events.arguments);
    map_free(&reader->events.tracks);
    ARRAY_FREE(reader->events.gpus);
    ARRAY_FREE(reader->events.ranks);
    buffer_free(&reader->file.records);
    map_free(&reader->exit_index);
    ARRAY_FREE(reader->exits);
    ARRAY_FREE(reader->numbers);
}

static bool load_session(const char *folder, SpoolSession *session, ws_error *error) {
    bool is_sound = read_session(folder, session, sizeof *session) == sizeof *session;
    if (session->version > SPOOL_VERSION)
        return FAIL(error, WS_ERROR_FORMAT, "this spool folder was written by a newer warpsight");
    is_sound = is_sound && is_time(session->started) && is_time(session->watched_until) &&
               session->shortest_call >= 0 && session->switches <= SPOOL_MOST_SWITCHES;
    for (uint32_t i = 0; is_sound && i < session->switches; i++)
        is_sound = is_time(session->switch_times[i]) &&
                   session->switch_times[i] >= (i ? session->switch_times[i - 1] : session->started);
    return is_sound || FAIL(error, WS_ERROR_FORMAT, "this spool folder's file `" SPOOL_SESSION_NAME "` is damaged");
}

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bool list_files(FolderReader *reader, ws_error *error) {
    DIR *folder = opendir(reader->folder);
    if (!folder) return fail_system(error, errno, "cannot open");
    uint32_t number;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (number_of_file(entry->d_name, &number) && !ARRAY_ADD(reader->numbers, number)) fail_memory(error);
    closedir(folder);
    ARRAY_SORT(reader->numbers, compare_numbers);
    return error->status == WS_OK;
}

bool spool_recognize(const Reading *reading) {
    return is_spool_folder(reading->path);
}

bool spool_folder_read(const Reading *reading, Builder *builder, SpoolReport *report, ws_error *error) {
    FolderReader reader = {{.report = report, .builder = builder}, reading->path};
    ReadReport read = {0};
    bool ok = load_session(reading->path, &reader.events.session, &read.error) && list_files(&reader, &read.error);
    while (ok && reader.next < reader.numbers.count) {
        read_process(&reader, reading->options, &read);
        ok = read.error.status == WS_OK && !reader.events.failed;
    }
    if (ok) conclude(&reader.events, &read.damage);
    damage_merge(&builder->timeline.damage, &read.damage, 0);
    release(&reader);
    if (read.error.status != WS_OK) return fail_like(error, &read.error);
    return !reader.events.failed || fail_memory(error);
}

bool spool_load(const Reading *reading, Builder *builder, ws_error *error) {
    return spool_folder_read(reading, builder, &(SpoolReport){0}, error);
}
