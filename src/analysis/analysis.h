// Analyses read a model and add tables and findings to a result. They print nothing, open nothing, and know no vendor
// or file format. Functions give false if memory is short.
#pragma once

#include "instr/instr.h"
#include "result/result.h"
#include "timeline/part.h"

// What the user has added to the bare name of an analysis.
typedef struct Request {
    bool shows_all, is_by_shape;
    const Part *part;   // of a timeline
    const GpuUse *gpus; // as nvidia-smi saw them
    size_t gpu_count;
    const int64_t *gpu_indexes; // by device
    size_t gpu_index_count;
    int64_t baseline; // 0: guess; negative: none
} Request;

typedef bool TimelinePass(Timeline *timeline, const Request *request, ws_result *result);

// The empty name is not available.
static inline Cell cell_name(const Timeline *timeline, uint32_t name) {
    return cell_if(name != NO_NAME, cell_text(timeline_text(timeline, name)));
}

// Several of these share one reading of an instruction trace. The state begins zeroed.
typedef struct InstrPass {
    size_t state_size;
    bool (*feed)(void *state, const InstrTrace *trace, InstrBatch batch);
    bool (*finish)(void *state, const InstrTrace *trace, ws_result *result);
    void (*release)(void *state);
    unsigned wants; // WANTS_*
} InstrPass;

enum { MOST_PASSES = 8 };

typedef struct Analysis {
    const char *name;
    // Each list ends at its first NULL. An empty one means that the analysis is not for that kind of trace.
    TimelinePass *timeline[MOST_PASSES];
    const InstrPass *instructions[MOST_PASSES];
    bool needs_flaws, needs_details; // see ReadOptions
    bool takes_selection;
} Analysis;

// Ended by one without a name.
extern const Analysis ANALYSES[];
const Analysis *analysis_find(const char *name);

TimelinePass timeline_overview, timeline_breakdown, timeline_steps, timeline_kernels, timeline_host_slices,
    timeline_tree, timeline_lint, timeline_allocations, timeline_bottlenecks, timeline_ops, timeline_idle,
    timeline_critical_path;

// Why there is no device work to speak of, or NULL if there is some.
const char *why_no_device_work(const Part *part);

extern const InstrPass INSTRUCTION_MIX, REGION_HISTOGRAM;
