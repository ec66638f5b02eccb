#include "timeline/steps.h"

static int compare_steps(const void *left, const void *right) {
    const StepRange *a = left, *b = right;
    if (a->process != b->process) return COMPARE(a->process, b->process);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->slice, b->slice);
}

static void mark_stubs(Steps *steps) {
    int64_t shortest = INT64_MAX;
    for (size_t i = 0, before = 0; i < steps->count; i++, before++) {
        StepRange *step = &steps->items[i];
        if (i && step[-1].process != step->process) shortest = INT64_MAX, before = 0;
        bool is_last = i + 1 == steps->count || step[1].process != step->process;
        // A lone step before it may be long for warming up.
        step->is_stub = is_last && before && step->end - step->start < shortest / (before > 1 ? 10 : 100);
        shortest = MIN(shortest, step->end - step->start);
    }
}

bool steps_find(Steps *steps, const Timeline *timeline) {
    for (uint32_t slice = 0; slice < timeline->slices.count; slice++) {
        if (slice_kind(timeline, slice) != SLICE_STEP || !slice_is_placed(timeline, slice)) continue;
        StepRange step = {slice_start(timeline, slice), slice_end(timeline, slice), 0, slice_process(timeline, slice),
                          slice};
        if (!slice_step_number(timeline, slice, &step.number)) step.number = -1;
        if (!ARRAY_ADD(*steps, step)) return false;
    }
    ARRAY_SORT(*steps, compare_steps);
    mark_stubs(steps);
    return true;
}

uint32_t steps_holding(const Steps *steps, const Timeline *timeline, uint32_t slice) {
    if (!steps->count || slice == NONE) return NONE;
    StepRange probe = {.start = slice_start(timeline, slice), .process = steps->items[0].process, .slice = NONE};
    // Some profilers show API calls as a process of their own. With one stepping process there is no doubt whose.
    if (probe.process != steps->items[steps->count - 1].process) probe.process = slice_process(timeline, slice);
    size_t low = 0;
    for (size_t high = steps->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_steps(&steps->items[middle], &probe) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const StepRange *step = low ? &steps->items[low - 1] : NULL;
    return step && step->process == probe.process && probe.start < step->end ? (uint32_t)low - 1 : NONE;
}
