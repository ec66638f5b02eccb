// Runs passes over one timeline, all at once. One reading serves them all.
#pragma once

#include "analysis/analysis.h"
#include "trace/trace.h"

typedef struct PassGroup {
    const char *name;
    const TimelinePass *const *passes; // as in an Analysis
    ws_result *result; // the passes' own, joined in order, with the trace as its input; for the caller to free
} PassGroup;

unsigned passes_need(const PassGroup *groups, size_t count);
// The selection of `request` is filled in here. On failure no group has a result.
bool run_passes(ws_trace *trace, Choice choice, Request request, PassGroup *groups, size_t count,
                ws_error *error) MUST_CHECK;
