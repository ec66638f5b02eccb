// The verdict on races, and its evidence.
#pragma once

#include "analysis/instr/race/clashes.h"
#include "result/result.h"

// Begins zeroed.
typedef struct RaceSummary {
    Clashes clashes;
    int64_t blocks, unfinished_blocks, accesses;
    uint16_t hidden; // doubts that may hide a race of which there is no sign
    bool has_hidden_reads, guesses_barriers;
} RaceSummary;

bool race_report(RaceSummary *summary, const InstrTrace *trace, ws_result *result) MUST_CHECK;
