// Analyses read a model and add tables and findings to a result. They print nothing, open nothing, and know no vendor
// or file format. Functions give false if memory is short.
#pragma once

#include "instr/instr.h"
#include "result/result.h"
#include "timeline/timeline.h"

typedef bool TimelinePass(Timeline *timeline, ws_result *result);

// Several of these share one reading of an instruction trace. The state begins zeroed.
typedef struct InstrPass {
    size_t state_size;
    bool (*feed)(void *state, const InstrTrace *trace, InstrBatch batch);
    bool (*finish)(void *state, const InstrTrace *trace, ws_result *result);
    void (*release)(void *state);
} InstrPass;

enum { MOST_PASSES = 8 };

typedef struct Analysis {
    const char *name;
    // Each list ends at its first NULL. An empty one means that the analysis is not for that kind of trace.
    TimelinePass *timeline[MOST_PASSES];
    const InstrPass *instructions[MOST_PASSES];
} Analysis;

// Ended by one without a name.
extern const Analysis ANALYSES[];
const Analysis *analysis_find(const char *name);

TimelinePass timeline_overview, timeline_breakdown, timeline_steps, timeline_kernels, timeline_host_slices;
extern const InstrPass INSTRUCTION_MIX, REGION_HISTOGRAM;
