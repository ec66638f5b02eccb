// A part of a timeline: some steps, one device, a window of time. Slices belong to it whole, by where they start, so
// the sums of parts that lie side by side add up.
#pragma once

#include "timeline/steps.h"

typedef struct PartChoice {
    int64_t first_step, last_step; // -1: any
    int64_t device;                // -1: any
    int64_t start, end;            // from the start of the trace; an `end` of 0 is none
} PartChoice;

typedef struct Part {
    Timeline *timeline;
    PartChoice selection;
    Steps steps; // all of them
    Activities all_activities;
    Devices all_devices;
    bool is_whole;
} Part;

// Until part_leave, the timeline's devices and activities are those of the part. If memory is short, it gives false and
// nothing has changed.
bool part_enter(Part *part, Timeline *timeline, PartChoice selection) MUST_CHECK;
void part_leave(Part *part);
bool part_holds_host_slice(const Part *part, uint32_t slice);
// Whether the selection names that step, and its start lies in the window.
bool part_holds_step(const Part *part, size_t step);
