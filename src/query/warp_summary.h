// Which warps completed, which are in progress and which were never seen, in CUTracer's layouts.
#pragma once

#include "analysis/instr/warp_progress.h"

typedef enum WarpStatus { WARPS_COMPLETED, WARPS_IN_PROGRESS, WARPS_MISSING, WARP_STATUSES } WarpStatus;

typedef struct WarpRange {
    int64_t first, last;
} WarpRange;

typedef struct WarpSummary {
    int64_t observed, lowest, highest, expected;
    int64_t counts[WARP_STATUSES];
    ARRAY(WarpRange) ranges[WARP_STATUSES];
} WarpSummary;

// By warp slot.
typedef ARRAY(bool) WarpChoice;

// `chosen`, if not NULL, limits the observed warps. A warp that ran in several launches is judged by its last record.
// False if memory is short.
bool warp_summary_make(WarpSummary *summary, const InstrTrace *trace, const WarpProgresses *warps,
                       const WarpChoice *chosen) MUST_CHECK;
// Both without a final line feed.
void warp_summary_as_text(const WarpSummary *summary, Buffer *out);
void warp_summary_as_json(const WarpSummary *summary, size_t level, Buffer *out);
void warp_summary_free(WarpSummary *summary);
