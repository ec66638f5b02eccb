// Compares the records of a text trace with those of an NDJSON trace, pair by pair, in what both formats hold.
#pragma once

#include "compat/cutracer/validator.h"

enum { DIFF_ORDER, DIFF_VALUE, DIFF_KINDS };

// Begins zeroed.
typedef struct RecordDiff {
    uint64_t pairs;
    uint64_t counts[DIFF_KINDS];
    Buffer first[DIFF_KINDS];
} RecordDiff;

// Empty if it is not known.
Text checked_sass(const InstrTrace *trace, const CheckedEntry *entry);
void record_diff_add(RecordDiff *diff, const InstrTrace *text_trace, const CheckedEntry *text,
                     const InstrTrace *json_trace, const CheckedEntry *json);
void record_diff_report(const RecordDiff *diff, Messages *differences);
void record_diff_free(RecordDiff *diff);
