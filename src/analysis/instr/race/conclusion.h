// Weighs what the rerun of one block has found against what its trace may lack.
#pragma once

#include "analysis/instr/race/rerun.h"
#include "analysis/instr/race/summary.h"

typedef struct BlockFacts {
    uint64_t key;
    uint32_t launch;
    Doubts hidden, hidden_global;
    bool sees_all, sees_sync; // every instruction leaves a record; every barrier does
    bool is_finished;
} BlockFacts;

// Once the rerun has ended.
bool conclude_block(Rerun *rerun, const BlockFacts *facts, RaceSummary *summary) MUST_CHECK;
