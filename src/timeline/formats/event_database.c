#include "timeline/formats/event_database.h"

#include <stdlib.h>

#include "io/generator.h"

static int pragma_value(const Database *database, const char *pragma) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database->handle, pragma, -1, &statement, NULL) != SQLITE_OK) return 0;
    int value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return value;
}

bool event_database_recognize(const Reading *reading) {
    return pragma_value(reading->database, "PRAGMA application_id") == EVENT_DATABASE_ID;
}

typedef struct EventRows {
    const Database *database;
    Rows events;
    ws_error error;
} EventRows;

static bool write_next(void *context, Buffer *out, ReadReport *report) {
    EventRows *reader = context;
    if (!reader->events.place.value) buffer_string(out, "{\"traceEvents\":[\n");
    if (rows_next(&reader->events)) {
        if (reader->events.place.value > 1) buffer_string(out, ",\n");
        buffer_text(out, row_text(&reader->events, 0));
        return true;
    }
    buffer_string(out, "\n]");
    for (Rows members = rows_open(reader->database, "members", "key json", &reader->error); rows_next(&members);) {
        buffer_string(out, ",\"");
        buffer_text(out, row_text(&members, 0));
        buffer_string(out, "\":");
        buffer_text(out, row_text(&members, 1));
    }
    buffer_string(out, "}\n");
    return reader->error.status != WS_OK && fail_like(&report->error, &reader->error);
}

static void release(void *context) {
    sqlite3_finalize(((EventRows *)context)->events.statement);
    free(context);
}

Source *event_database_read(Reading *reading, ws_error *error) {
    const Database *database = reading->database;
    if (pragma_value(database, "PRAGMA user_version") > EVENT_DATABASE_VERSION)
        error_set(error, WS_ERROR_FORMAT, "this database was written by a newer warpsight");
    if (!database_has_column(database, "events", "json"))
        error_set(error, WS_ERROR_FORMAT, "this database has lost its table `events`");
    EventRows *reader = error->status == WS_OK ? calloc(1, sizeof *reader) : NULL;
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    reader->database = database;
    reader->events = rows_open(database, "events", "json", &reader->error);
    return source_of_generator((Generator){reader, write_next, release}, error);
}

bool event_database_load(const Reading *reading, Builder *builder, ws_error *error) {
    Reading events = *reading;
    events.source = event_database_read(&events, error);
    bool ok = events.source && chrome_load(&events, builder, error);
    source_close(events.source);
    return ok;
}
