#include "analysis/analysis.h"

#include "analysis/instr/passes.h"

const Analysis ANALYSES[] = {
    {"summary",
     {timeline_overview, timeline_breakdown, timeline_steps, timeline_kernels, timeline_host_slices,
      timeline_bottlenecks},
     {&INSTRUCTION_MIX, &ACCESS_FINDINGS, &DIVERGENCE_FINDINGS, &UNFINISHED_WARPS}},
    {"accesses", {NULL}, {&ACCESS_COSTS}},
    {"divergence", {NULL}, {&DIVERGENCE}},
    {"data-race", {NULL}, {&DATA_RACES}},
    {"hang", {NULL}, {&HANG_STATES}},
    {"values", {NULL}, {&BAD_VALUES}},
    {"kernel", {NULL}, {&INSTRUCTION_MIX, &ACCESS_COSTS, &DIVERGENCE, &DATA_RACES, &HANG_STATES, &BAD_VALUES}},
    {"histogram", {NULL}, {&REGION_HISTOGRAM}},
    {"tree", {timeline_tree}},
    {"lint", {timeline_lint}, .needs_flaws = true},
    {"allocations", {timeline_allocations}},
    {"ops", {timeline_ops}, .needs_details = true, .takes_selection = true},
    {"idle", {timeline_idle}, .takes_selection = true},
    {"critical-path", {timeline_critical_path}, .needs_details = true, .takes_selection = true},
    {0},
};

const Analysis *analysis_find(const char *name) {
    for (const Analysis *analysis = ANALYSES; analysis->name; analysis++)
        if (!strcmp(analysis->name, name)) return analysis;
    return NULL;
}

const char *why_no_device_work(const Part *part) {
    if (part->timeline->activities.count) return NULL;
    if (part->selection.first_step >= 0 && !part->steps.count)
        return "The trace has no steps to choose from; a step is a range named ProfilerStep#N.";
    if (!part->all_activities.count) return "The trace holds no device work.";
    bool has_launch = false;
    for (size_t i = 0; i < part->all_activities.count; i++)
        has_launch |= part->all_activities.items[i].launch != NONE;
    if (part->selection.first_step >= 0 && !has_launch)
        return "The trace links no activity to one launch, so device work cannot be given to steps; choose a window of "
               "time.";
    return "No device work lies in the chosen part; `summary` lists the steps and devices, and times count from the "
           "start of the trace.";
}
