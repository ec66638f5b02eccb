#include "timeline/steps.h"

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

// What follows the last "#" of its name, or -1.
static int64_t number_in(Text name) {
    const char *sign = memrchr(name.data, '#', name.length);
    int64_t number;
    return sign && text_to_int(text_between(sign + 1, text_end(name)), &number) ? number : -1;
}

bool steps_add(Timeline *timeline, const uint32_t *slices, size_t count) {
    for (const uint32_t *slice = slices; slice < slices + count; slice++)
        if (slice_is_placed(timeline, *slice) &&
            !ARRAY_ADD(timeline->steps,
                       (StepRange){slice_start(timeline, *slice), slice_end(timeline, *slice),
                                   number_in(slice_name(timeline, *slice)), slice_process(timeline, *slice), *slice}))
            return false;
    mark_stubs(&timeline->steps);
    return true;
}

uint32_t step_at(const Timeline *timeline, uint32_t process, int64_t time) {
    const StepRange *steps = timeline->steps.items;
    size_t low = 0, high = timeline->steps.count;
    // Some profilers show API calls as a process of their own. With one stepping process there is no doubt whose.
    if (high && steps[0].process == steps[high - 1].process) process = steps[0].process;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (steps[middle].process != process ? steps[middle].process < process : steps[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low && steps[low - 1].process == process && time < steps[low - 1].end ? (uint32_t)low - 1 : NONE;
}
