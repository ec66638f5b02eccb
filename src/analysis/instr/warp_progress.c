#include "analysis/instr/warp_progress.h"

bool warp_progress_feed(WarpProgresses *warps, const InstrTrace *trace, InstrBatch batch) {
    if (!ARRAY_EXTEND(warps->by_slot, instr_warp_slots(trace))) return false;
    for (size_t i = 0; i < batch.count; i++) {
        const InstrRecord *record = &batch.records[i];
        WarpProgress *warp = &warps->by_slot.items[record->warp_slot];
        warps->turn += record->launch != warps->launch;
        warps->launch = record->launch;
        warp->turn = warps->turn;
        warp->is_seen = true;
        if (!record->mask) continue;
        warp->is_at_exit = record->sass != NONE && trace->sass.items[record->sass].is_exit;
        if (record->has_mask) warp->lanes_seen |= record->mask;
        if (warp->is_at_exit) warp->lanes_exited |= record->mask;
    }
    return true;
}
