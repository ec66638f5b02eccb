// Times added up by name.
#pragma once

#include "timeline/timeline.h"

typedef struct NameTotal {
    Text name;
    int64_t calls;
    int64_t time; // what the names are ranked by
    int64_t other_time;
    uint32_t id, open;
} NameTotal;

typedef ARRAY(NameTotal) NameTotals;

// One zeroed total for each name of the timeline.
bool name_totals_init(NameTotals *totals, const Timeline *timeline) MUST_CHECK;
// Drops the names without calls and puts the longest first. Returns the sum of their times.
int64_t name_totals_rank(NameTotals *totals, const Timeline *timeline);
