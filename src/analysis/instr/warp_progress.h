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

// For a pass that keeps the progress of its warps itself. Leaves `turn` alone.
static inline void warp_progress_note(WarpProgress *warp, const InstrTrace *trace, const InstrRecord *record) {
    warp->is_seen = true;
    if (!record->mask) return;
    warp->is_at_exit = record->sass != NONE && trace->sass.items[record->sass].is_exit;
    if (record->has_mask) warp->lanes_seen |= record->mask;
    if (warp->is_at_exit) warp->lanes_exited |= record->mask;
}

static inline bool warp_has_finished(const WarpProgress *warp) {
    return warp->is_at_exit && !(warp->lanes_seen & ~warp->lanes_exited);
}

// Whether `record`, which was just noted, is sure to be the warp's last instruction.
static inline bool warp_is_gone(const WarpProgress *warp, const InstrTrace *trace, const InstrRecord *record) {
    return warp_has_finished(warp) && record_ends_lanes(trace, record);
}
