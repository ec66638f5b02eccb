// Strict reading of a trace: nothing is repaired, and every entry is checked against its schema.
#pragma once

#include "compat/cutracer/validation.h"
#include "instr/formats/cutracer.h"

#define NOT_RECORDED UINT64_MAX

// An entry that has passed its schema.
typedef struct CheckedEntry {
    ParsedEntry parsed;
    Value source;
    uint64_t line;
    uint64_t trace_index, timestamp, cta[3]; // or NOT_RECORDED
    InstrRecord record;                      // if `parsed.is_usable`
} CheckedEntry;

typedef struct Validator Validator;

// With `gives_entries` false, validator_next reads the whole trace and gives none.
Validator *validator_open(Source *source, FileKind kind, const ReadOptions *options, bool gives_entries,
                          ws_error *error);
// Valid until the next call. NULL at the end, or with `error` set.
const CheckedEntry *validator_next(Validator *validator, ws_error *error);
// The headers and instructions met so far.
const InstrTrace *validator_trace(const Validator *validator);
// After the last entry.
bool validator_finish(Validator *validator, Validation *validation, ws_error *error) MUST_CHECK;
void validator_close(Validator *validator);

// All of the above. `is_deep` adds the checks that look across records.
bool validate_trace(Source *source, FileKind kind, const ReadOptions *options, bool is_deep, Validation *validation,
                    ws_error *error) MUST_CHECK;
