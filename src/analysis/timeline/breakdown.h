// Where a device's time went. Compute, exposed communication, exposed memory and idle add up to the span.
#pragma once

#include "timeline/selection.h"

typedef struct Breakdown {
    int64_t span, busy, idle, summed;
    int64_t of[WORK_CLASSES];
    int64_t exposed_communication, exposed_memory;
    bool is_placed; // otherwise only `summed` is known
} Breakdown;

Breakdown break_down(const Selection *selection, const Device *device);
// The sum over the chosen devices.
Breakdown break_down_all(const Selection *selection);
