// Rewrites a CUTracer trace as NDJSON or as text, repaired.
#pragma once

#include "instr/formats/entries.h"
#include "io/output.h"

typedef struct Conversion {
    Output *output;
    bool to_text;
    // Added to by each file.
    uint64_t written;
    uint64_t left_out;     // records for which the text format has no layout
    uint64_t without_sass; // records written as text with UNKNOWN for their SASS
    uint64_t adopted;      // records without a header that now follow another file's
    bool has_header, has_output_failed, has_forgotten_loss;
} Conversion;

// A failure of the output is left for its commit to report.
bool convert_trace(Conversion *conversion, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                   Damage *damage, ws_error *error) MUST_CHECK;
