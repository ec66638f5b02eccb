#include <stdio.h>

#include "convert/writers.h"
#include "io/temporary.h"
#include "timeline/formats/chrome_events.h"
#include "timeline/formats/event_database.h"

static const char SCHEMA[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
    "CREATE TABLE tracks (id INTEGER PRIMARY KEY, pid TEXT, tid TEXT, process_name TEXT, thread_name TEXT);"
    "CREATE TABLE slices (id INTEGER PRIMARY KEY, track INTEGER, name TEXT, category TEXT, kind TEXT, start_ns INTEGER,"
    " duration_ns INTEGER, self_ns INTEGER, parent INTEGER, event INTEGER);"
    "CREATE TABLE activities (slice INTEGER PRIMARY KEY, device INTEGER, work TEXT, launch INTEGER);"
    "CREATE TABLE counters (time_ns INTEGER, name TEXT, series TEXT, value REAL);"
    "CREATE TABLE allocations (time_ns INTEGER, device INTEGER, kind TEXT, action TEXT, address INTEGER, bytes INTEGER,"
    " total_allocated INTEGER, reserved INTEGER, event INTEGER);"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, json TEXT);"
    "CREATE TABLE members (key TEXT, json TEXT);";

typedef struct Builder {
    sqlite3 *handle;
    sqlite3_stmt *insert;
    ws_error *error;
} Builder;

static bool check(Builder *builder, int code) {
    return code == SQLITE_OK || code == SQLITE_DONE ||
           FAIL(builder->error, WS_ERROR_IO,
                "cannot build the database in a temporary file (TMPDIR chooses the folder): %s", sqlite3_errstr(code));
}

static void begin_table(Builder *builder, const char *insert) {
    sqlite3_finalize(builder->insert);
    check(builder, sqlite3_prepare_v2(builder->handle, insert, -1, &builder->insert, NULL));
}

static void insert_row(Builder *builder, const Cell *cells, size_t count) {
    if (builder->error->status != WS_OK) return;
    for (int i = 0; i < (int)count; i++) {
        if (!cells[i].is_known)
            sqlite3_bind_null(builder->insert, i + 1);
        else if (cells[i].is_text)
            sqlite3_bind_text(builder->insert, i + 1, cells[i].text, (int)cells[i].length, SQLITE_STATIC);
        else
            sqlite3_bind_int64(builder->insert, i + 1, cells[i].integer);
    }
    check(builder, sqlite3_step(builder->insert));
    sqlite3_reset(builder->insert);
}

#define INSERT(builder, ...) insert_row(builder, (Cell[]){__VA_ARGS__}, COUNT_OF(((Cell[]){__VA_ARGS__})))

static Cell cell_index(uint32_t index) {
    return cell_if(index != NONE, cell_int(index));
}

static Cell cell_time(int64_t time) {
    return cell_if(time != NO_TIME, cell_int(time));
}

static Cell cell_size(int64_t bytes) {
    return cell_if(bytes >= 0, cell_int(bytes));
}

static void add_slices(Builder *builder, const Timeline *timeline) {
    static const char *const KINDS[] = {"other",    "operator", "range",       "step",    "python",
                                        "api_call", "activity", "device_note", "profiler"};
    static const char *const WORK[] = {"compute", "communication", "memory"};
    const Slices *slices = &timeline->slices;
    begin_table(builder, "INSERT INTO tracks VALUES (?, ?, ?, ?, ?)");
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        const Track *track = &timeline->tracks.items[i];
        const Process *process = &timeline->processes.items[track->process];
        INSERT(builder, cell_uint(i), cell_name(timeline, process->id), cell_name(timeline, track->id),
               cell_name(timeline, process->name), cell_name(timeline, track->name));
    }
    begin_table(builder, "INSERT INTO slices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (size_t i = 0; i < slices->count; i++)
        INSERT(builder, cell_uint(i), cell_int(slices->track.items[i]), cell_text(slice_name(timeline, i)),
               cell_name(timeline, slices->category.items[i]), cell_string(KINDS[slice_kind(timeline, i)]),
               cell_time(slice_start(timeline, i)), cell_int(slice_duration(timeline, i)),
               cell_if(slice_is_placed(timeline, i), cell_int(timeline->nesting.self.items[i])),
               cell_index(timeline->nesting.parent.items[i]), cell_int(slices->record.items[i]));
    begin_table(builder, "INSERT INTO activities VALUES (?, ?, ?, ?)");
    for (size_t i = 0; i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        INSERT(builder, cell_int(activity->slice), cell_int(timeline->devices.items[activity->device].id),
               cell_string(WORK[activity->work]), cell_index(activity->launch));
    }
}

static void add_samples(Builder *builder, const Timeline *timeline) {
    static const char *const ACTIONS[] = {"alloc", "free", "held", "reserve", "out_of_memory"};
    begin_table(builder, "INSERT INTO counters VALUES (?, ?, ?, ?)");
    for (size_t i = 0; i < timeline->counters.count; i++) {
        const Counter *counter = &timeline->counters.items[i];
        sqlite3_bind_double(builder->insert, 4, counter->value);
        INSERT(builder, cell_time(counter->time), cell_name(timeline, counter->name),
               cell_name(timeline, counter->series));
    }
    begin_table(builder, "INSERT INTO allocations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (size_t i = 0; i < timeline->allocations.count; i++) {
        const Allocation *event = &timeline->allocations.items[i];
        const Pool *pool = &timeline->pools.items[event->pool];
        INSERT(builder, cell_time(event->time), cell_size(pool->device), cell_name(timeline, pool->kind),
               cell_string(ACTIONS[event->action]),
               cell_if(event->address_kind == ADDRESS_NUMBER, cell_uint(event->address)), cell_size(event->bytes),
               cell_size(event->total_allocated), cell_size(event->reserved), cell_int(event->record));
    }
}

static void add_events(Builder *builder, ws_trace *trace) {
    Damage damage = {0};
    Source *source = trace_events(trace, &damage, builder->error);
    ChromeReader *reader = source ? chrome_open(source, &trace->options, &damage, builder->error) : NULL;
    uint64_t id = 0;
    for (const ChromeBatch *batch; builder->error->status == WS_OK && (batch = chrome_next(reader, builder->error));) {
        begin_table(builder, "INSERT INTO events VALUES (?, ?)");
        for (size_t i = 0; i < batch->events.count; i++, id++)
            INSERT(builder, cell_uint(id), cell_text(value_source(batch->events.items[i].source)));
        begin_table(builder, "INSERT INTO members VALUES (?, ?)");
        for (size_t i = 0; i < batch->members.count; i++)
            INSERT(builder, cell_text(value_inside(batch->members.items[i].key)),
                   cell_text(value_source(batch->members.items[i].value)));
    }
    chrome_close(reader);
    source_close(source);
}

static bool build(ws_trace *trace, const Timeline *timeline, Buffer *path, ws_error *error) {
    Builder builder = {.error = error};
    char ending[128];
    snprintf(ending, sizeof ending, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", EVENT_DATABASE_ID,
             EVENT_DATABASE_VERSION);
    bool is_open = check(
        &builder, sqlite3_open_v2(path->data, &builder.handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    temporary_hide(path); // without a journal, SQLite has no more use for the name
    if (is_open && check(&builder, sqlite3_exec(builder.handle, SCHEMA, NULL, NULL, NULL))) {
        add_slices(&builder, timeline);
        add_samples(&builder, timeline);
        add_events(&builder, trace);
        check(&builder, sqlite3_exec(builder.handle, ending, NULL, NULL, NULL));
    }
    sqlite3_finalize(builder.insert);
    sqlite3_close(builder.handle);
    return error->status == WS_OK;
}

// SQLite needs a file of its own to work in. The output may be a pipe, or compressed.
bool sqlite_write(ws_trace *trace, Output *output, ws_error *error) {
    Timeline *timeline = trace_timeline(trace, error);
    if (!timeline || !timeline_nesting(timeline)) return fail_memory(error);
    Buffer path = {0}, bytes = {0};
    Damage none = {0};
    Source *source =
        temporary_create(&path, error) && build(trace, timeline, &path, error) ? source_open(path.data, error) : NULL;
    temporary_remove(&path);
    while (source && source_append(source, &bytes, &none, error) && output_write(output, buffer_view(&bytes)))
        bytes.length = 0;
    source_close(source);
    buffer_free(&bytes);
    return error->status == WS_OK;
}
