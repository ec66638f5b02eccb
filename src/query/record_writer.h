// One block of records as a table, JSON, CSV or NDJSON. Records go out as they come, unless the layout needs to have
// seen them all: a table for its widths, and CSV for its columns if none were named.
#pragma once

#include "base/symbols.h"
#include "io/output.h"
#include "io/spool.h"
#include "json/value.h"

typedef enum QueryFormat { QUERY_TABLE, QUERY_JSON, QUERY_CSV, QUERY_NDJSON } QueryFormat;

typedef struct QueryLayout {
    QueryFormat format;
    const char *fields; // as typed, or NULL
    bool has_header;
    size_t width; // that a table is to fit, by shortening long cells; 0: any
} QueryLayout;

typedef struct QueryColumn {
    uint32_t key;
    size_t width;
} QueryColumn;

// No column is shortened to less, even if the table then does not fit.
enum { NARROWEST_QUERY_COLUMN = 20 };

// Appends visible text in at most `width` characters, and gives how many it takes.
size_t add_shortened(Buffer *out, Text text, size_t width);

typedef struct RecordWriter {
    QueryLayout layout;
    Output *output;
    size_t level;  // of the JSON list
    Value group;   // for NDJSON to add, or absent
    bool is_union; // the columns are whatever keys the records have
    Symbols keys;
    ARRAY(QueryColumn) columns;
    ARRAY(Value) values; // of the current record, by key
    Spool spool;
    Buffer line, cell, scratch;
    uint64_t count;
} RecordWriter;

// These give false with `error` set, or without if the output has failed, which its commit will report.
bool record_writer_begin(RecordWriter *writer, QueryLayout layout, Output *output, size_t level, Value group,
                         ws_error *error) MUST_CHECK;
bool record_writer_add(RecordWriter *writer, Text record, ws_error *error) MUST_CHECK;
// A JSON list is left without a final line feed.
bool record_writer_end(RecordWriter *writer, ws_error *error) MUST_CHECK;
void record_writer_free(RecordWriter *writer);
