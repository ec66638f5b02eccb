// What only the names that profilers give can tell.
#pragma once

#include "timeline/timeline.h"

bool is_pageable_copy(const Timeline *timeline, const Activity *activity);
// Tells makers of devices apart. Empty if the trace has no launch.
Text timeline_maker(const Timeline *timeline);
// Turns the name of a range that marks a collective, such as "nccl:all_reduce", into the collective's.
bool take_collective_name(Text *name);
