// Derives what every timeline has: its activities in order, each with its launch and its step, and the steps and
// synchronising calls.
#pragma once

#include "timeline/timeline.h"

// These give false if memory is short. Devices must be in order, and known to their labels.
bool activities_derive(Timeline *timeline) MUST_CHECK;
// Parts of that. They set only an activity's `launch`.
bool link_launches_by_id(Timeline *timeline) MUST_CHECK;
bool link_launches_by_flow(Timeline *timeline) MUST_CHECK;
bool find_stream_overlaps(Timeline *timeline) MUST_CHECK;
bool class_collective_launches(Timeline *timeline) MUST_CHECK;
