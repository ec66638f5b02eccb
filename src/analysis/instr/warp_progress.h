// Which warps have finished. A warp has when its last record is an EXIT, and its exits cover every lane that was seen.
#pragma once

#include "analysis/analysis.h"

typedef struct WarpProgress {
    uint32_t lanes_seen, lanes_exited; // of the records that have a mask
    uint32_t turn;                     // of its last record
    bool is_seen, is_at_exit;
} WarpProgress;

// Begins zeroed.
typedef struct WarpProgresses {
    ARRAY(WarpProgress) by_slot;
    uint32_t launch, turn; // a new turn begins whenever the records change to another launch
} WarpProgresses;

bool warp_progress_feed(WarpProgresses *warps, const InstrTrace *trace, InstrBatch batch) MUST_CHECK;

static inline bool warp_has_finished(const WarpProgress *warp) {
    return warp->is_at_exit && !(warp->lanes_seen & ~warp->lanes_exited);
}
