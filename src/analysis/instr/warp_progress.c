#include "analysis/instr/warp_progress.h"

bool warp_progress_feed(WarpProgresses *warps, const InstrTrace *trace, InstrBatch batch) {
    if (!ARRAY_EXTEND(warps->by_slot, instr_warp_slots(trace))) return false;
    for (size_t i = 0; i < batch.count; i++) {
        const InstrRecord *record = &batch.records[i];
        WarpProgress *warp = &warps->by_slot.items[record->warp_slot];
        warps->turn += record->launch != warps->launch;
        warps->launch = record->launch;
        warp->turn = warps->turn;
        warp_progress_note(warp, trace, record);
    }
    return true;
}
