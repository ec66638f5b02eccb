// Whether a text trace and an NDJSON trace hold the same records.
#pragma once

#include "compat/cutracer/validation.h"
#include "io/chunks.h"

typedef struct Comparison {
    bool counts_match, contents_match;
    uint64_t text_records, json_records;
    size_t ctas, warps, instructions; // distinct ones in the NDJSON trace
    Messages differences;
} Comparison;

// `paths` are the text trace and the NDJSON trace. `is_deep` also compares them record by record.
// The counts match if they differ by at most `tolerance` of the larger.
bool compare_traces(const char *const paths[2], const ReadOptions *options, bool is_deep, double tolerance,
                    Comparison *comparison, ws_error *error) MUST_CHECK;
void comparison_as_text(const Comparison *comparison, const char *const paths[2], Buffer *out);
void comparison_as_json(const Comparison *comparison, Buffer *out);
