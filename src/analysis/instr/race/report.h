// The verdict on races, and its evidence.
#pragma once

#include "analysis/instr/race/clashes.h"
#include "result/result.h"

// Of the blocks that run at once, each counted as at least LEAST_HELD_WARPS.
enum { MOST_HELD_WARPS = 1 << 19, LEAST_HELD_WARPS = 8 };

// Begins zeroed.
typedef struct RaceSummary {
    Clashes clashes;
    int64_t blocks, unfinished_blocks, accesses;
    uint16_t hidden; // doubts that may hide a race of which there is no sign
    bool has_hidden_reads, guesses_barriers;
    bool is_crowded, holds_too_many; // either ends the analysis
} RaceSummary;

static inline bool race_is_over_limit(const RaceSummary *summary) {
    return summary->is_crowded || summary->holds_too_many || summary->clashes.is_full;
}

bool race_report(RaceSummary *summary, const InstrTrace *trace, ws_result *result) MUST_CHECK;
