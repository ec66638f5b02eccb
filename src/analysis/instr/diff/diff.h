// Follows each warp through two runs of the same program, up to its first difference.
#pragma once

#include "analysis/instr/diff/values.h"
#include "result/result.h"

enum { DIFF_WANTS = WANTS_ADDRESSES | WANTS_MEMORY_VALUES | WANTS_REGISTERS | WANTS_LINES };

typedef struct WarpDifference {
    ValueDifference what;
    int64_t step;
    uint32_t sites[2];   // in each trace, or NONE where the warp has ended
    uint32_t before;     // the last site in the first trace that both executed, or NONE
    uint32_t side, slot; // names the warp
} WarpDifference;

typedef struct WarpPair {
    struct PairState *state; // while it runs and has not differed
    int64_t steps;
    uint32_t before, side, slot;
    bool is_seen, has_differed;
} WarpPair;

// Begins zeroed, but for the traces.
typedef struct InstrDiff {
    const InstrTrace *traces[2];
    InstrTrace names; // numbers the warps of both
    ARRAY(WarpPair) pairs;
    ARRAY(WarpDifference) differences;
    OperandTable operands;
    int64_t executions[2], warps, excused;
    bool has_ended[2];
} InstrDiff;

// The side to read next, so that neither gets far ahead; or -1 when both have ended.
int instr_diff_next_side(const InstrDiff *diff);
bool instr_diff_feed(InstrDiff *diff, int side, InstrBatch batch) MUST_CHECK;
bool instr_diff_end(InstrDiff *diff, int side) MUST_CHECK;
bool instr_diff_report(InstrDiff *diff, ws_result *result) MUST_CHECK;
void instr_diff_free(InstrDiff *diff);
