// A hint that a trace ends before its kernel does.
#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "analysis/instr/warp_progress.h"

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    return warp_progress_feed(state, trace, batch);
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    const WarpProgresses *warps = state;
    int64_t seen = 0, unfinished = 0;
    for (size_t slot = 0; slot < warps->by_slot.count; slot++) {
        const WarpProgress *warp = &warps->by_slot.items[slot];
        const Kernel *kernel = launch_kernel(trace, instr_warp(trace, slot).launch);
        seen += warp->is_seen;
        unfinished += warp->is_seen && !warp_has_finished(warp) && !(kernel && kernel->is_complete);
    }
    if (unfinished && instr_has_every_instruction(trace))
        result_add_finding(
            result, (Finding){"unfinished-warps", WS_SEVERITY_INFO, .advice = "`analyze hang` shows where and why."},
            "%s of %s warp%s had not finished when the trace ended.", figure_count(unfinished).text,
            figure_count(seen).text, plural(seen));
    return true;
}

static void release(void *state) {
    ARRAY_FREE(((WarpProgresses *)state)->by_slot);
}

const InstrPass UNFINISHED_WARPS = {sizeof(WarpProgresses), feed, finish, release};
