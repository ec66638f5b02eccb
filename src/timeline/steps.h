// The training steps of a timeline. A step owns the device work that was launched during it, whenever that ran.
#pragma once

#include "timeline/timeline.h"

typedef struct StepRange {
    int64_t start, end;
    int64_t number; // or -1
    uint32_t process, slice;
    bool is_stub; // the sliver of a step in which a profiler was stopped
} StepRange;

// By process, and then by start.
typedef ARRAY(StepRange) Steps;

bool steps_find(Steps *steps, const Timeline *timeline) MUST_CHECK;
// The index of the step in which a host slice starts, or NONE. `slice` may be NONE.
uint32_t steps_holding(const Steps *steps, const Timeline *timeline, uint32_t slice);
