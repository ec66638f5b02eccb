// What the report draws of a timeline. Each table stays small however large the trace is, and notes what it left out.
#pragma once

#include "analysis/analysis.h"

// "lanes": how busy each thread and device was in each bin of time. "longest": the longest slices of those lanes.
TimelinePass timeline_activity;
// "frames": the call tree, heaviest node first, so that the first rows of the table are a tree too.
TimelinePass timeline_flame;
// "levels": the memory in use over time, for rows of the "pools" of timeline_allocations.
TimelinePass timeline_memory_levels;
