// The part of a timeline that is one rank, while it is reduced.
#pragma once

#include "analysis/timeline/job.h"

typedef struct RankShare {
    Job *job;
    const Timeline *timeline;
    const Selection *selection; // with only this rank's devices and activities
    const Map *collective_of;   // by slice
    Indexes tracks;             // of the host
    int64_t clock;              // what makes its times count from 1970; or 0
} RankShare;

// These append to the job, and fill in the rank's own range there. Exchanges come first.
bool share_add_exchanges(const RankShare *share, Rank *rank) MUST_CHECK;
bool share_add_costs(const RankShare *share, Rank *rank) MUST_CHECK;
