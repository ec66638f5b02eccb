// What the report draws of a timeline. Each table stays small however large the trace is, and notes what it left out.
#pragma once

#include "analysis/analysis.h"

// "lanes": how busy each thread and device was in each bin of time. "longest": the longest slices of those lanes.
extern const TimelinePass ACTIVITY_PASS;
// "frames": the call tree, heaviest node first, so that the first rows of the table are a tree too.
extern const TimelinePass FLAME_PASS;
// "levels": the memory in use over time, for rows of the "pools" of `allocations`.
extern const TimelinePass MEMORY_LEVELS_PASS;
