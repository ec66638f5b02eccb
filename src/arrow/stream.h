// Any supply of rows as an Arrow C stream.
#pragma once

#include "arrow/batch.h"
#include "trace/trace.h"

// Each kind of supply begins with this. It is freed with free().
typedef struct RowSupply RowSupply;
struct RowSupply {
    const VectorField *fields;
    size_t field_count;
    // Adds a value to each vector. False at the end, or with `error` set.
    bool (*add_row)(RowSupply *supply, Vector *vectors, ws_error *error);
    void (*close)(RowSupply *supply); // may be NULL
    // If the rows are a trace's. The last two are NULL until reading has begun.
    ws_trace *trace;
    const Damage *damage;
    const uint64_t *records;
    void (*add_inputs)(const RowSupply *supply, ws_result *result); // in place of those, for several traces
    ws_error error;                                                 // the stream's own
};

void supply_as_stream(RowSupply *supply, struct ArrowArrayStream *stream);

// NULL, with `error` set.
RowSupply *timeline_rows(ws_trace *trace, const char *name, ws_error *error);
RowSupply *instruction_rows(ws_trace *trace, const char *name, ws_error *error);
