// Which warps have finished. A warp has when its last record is an EXIT, and its exits cover every lane that was seen.
#pragma once

#include "analysis/analysis.h"

typedef struct WarpProgress {
    uint32_t lanes_seen, lanes_exited; // of the records that have a mask
    bool is_seen, is_at_exit;
} WarpProgress;

// By warp slot. Begins zeroed.
typedef ARRAY(WarpProgress) WarpProgresses;

bool warp_progress_feed(WarpProgresses *warps, const InstrTrace *trace, InstrBatch batch) MUST_CHECK;

static inline bool warp_has_finished(const WarpProgress *warp) {
    return warp->is_at_exit && !(warp->lanes_seen & ~warp->lanes_exited);
}
