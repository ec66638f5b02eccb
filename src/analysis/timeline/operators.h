// Which operator each activity belongs to. In a trace without operators, the user's ranges stand in for them.
#pragma once

#include "timeline/timeline.h"

#define NO_OPERATOR "(no operator)"

// Begins zeroed.
typedef struct Operators {
    const Timeline *timeline;
    Nesting nesting; // of operators alone
    Map by_external_id;
    size_t last_place;
    bool are_ranges;
} Operators;

bool operators_find(Operators *operators, const Timeline *timeline) MUST_CHECK;
void operators_free(Operators *operators);
// The innermost operator that holds the start of its launch, or NONE.
uint32_t operator_of(Operators *operators, const Activity *activity);

// A name, or NO_NAME for NONE.
static inline uint32_t operator_name(const Timeline *timeline, uint32_t slice) {
    return slice == NONE ? NO_NAME : timeline->slices.name.items[slice];
}

static inline Text operator_label(const Timeline *timeline, uint32_t name) {
    return name == NO_NAME ? TEXT(NO_OPERATOR) : timeline_text(timeline, name);
}
