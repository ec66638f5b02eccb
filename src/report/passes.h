// Runs passes over one timeline, on several threads.
#pragma once

#include "analysis/analysis.h"

typedef struct PassJob {
    const char *name;
    TimelinePass *pass; // it only reads the timeline, once the nesting is there
    ws_result *result;  // for the caller to check and free
} PassJob;

bool run_passes(const Part *part, PassJob *jobs, size_t count, size_t threads) MUST_CHECK;
