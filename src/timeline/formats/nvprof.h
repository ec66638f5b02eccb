// nvprof's marker rows, which torchtracer's aggregation reads too.
#pragma once

#include "timeline/formats/cupti.h"

typedef struct Marker {
    int64_t time;
    uint64_t row;
    uint32_t name, track;
    uint32_t partner; // the other end of a range, or NONE
    bool is_start;
} Marker;

typedef ARRAY(Marker) Markers;

// Reads the strings, then the starts and ends in order of time, paired by id. Instants go to the timeline.
void nvprof_read_markers(Cupti *cupti, Markers *markers);
