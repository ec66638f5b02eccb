#include "analysis/analysis.h"

const Analysis ANALYSES[] = {
    {"summary",
     {timeline_overview, timeline_breakdown, timeline_steps, timeline_kernels, timeline_host_slices},
     {&INSTRUCTION_MIX}},
    {"histogram", {NULL}, {&REGION_HISTOGRAM}},
    {"tree", {timeline_tree}},
    {"lint", {timeline_lint}, .needs_flaws = true},
    {"allocations", {timeline_allocations}},
    {0},
};

const Analysis *analysis_find(const char *name) {
    for (const Analysis *analysis = ANALYSES; analysis->name; analysis++)
        if (!strcmp(analysis->name, name)) return analysis;
    return NULL;
}
