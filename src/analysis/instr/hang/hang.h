// Where each warp was when the trace ended.
#pragma once

#include "analysis/instr/hang/history.h"
#include "analysis/instr/hang/shortfall.h"
#include "analysis/instr/places.h"
#include "instr/barriers.h"

// In the order in which they are shown.
typedef enum WarpState { STATE_LOOPING, STATE_BARRIER, STATE_RUNNING, STATE_NEVER_RAN, STATE_FINISHED } WarpState;

// How often a warp has arrived at each barrier.
typedef struct BarrierCounts {
    uint32_t of[BARRIER_IDS];
} BarrierCounts;

typedef struct WarpEnd {
    int64_t id;
    uint64_t block; // a cta_key
    uint32_t launch;
    uint32_t site;                 // its last, or its loop's first
    const BarrierCounts *arrivals; // or NULL
    Loop loop;
    const MbarrierCount *mbarrier; // that its loop waits for; or NULL
    uint8_t shortfall;
    BarrierUse barrier;
    uint32_t row; // in the table of states
    uint8_t state;
    bool has_block, has_values;
} WarpEnd;

// By launch, and then by id. Warps that never ran are not among them.
typedef ARRAY(WarpEnd) WarpEnds;

// Adds a finding for each distinct hang, or one that says why there is none.
void hang_diagnose(const WarpEnds *ends, int64_t never_ran, const InstrTrace *trace, ws_table *states,
                   ws_result *result);
