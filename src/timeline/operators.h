// Derives a timeline's Operators. These give false if memory is short.
#pragma once

#include "timeline/timeline.h"

bool operators_derive(Timeline *timeline) MUST_CHECK;
// For activities that have no owner by their launch.
bool follow_external_ids(Timeline *timeline) MUST_CHECK;
bool operators_link_backward(Timeline *timeline) MUST_CHECK;

static inline SliceKind operator_kind(const Timeline *timeline) {
    return timeline->facts.has_operators ? SLICE_OPERATOR : SLICE_RANGE;
}

#define NO_OPERATOR "(no operator)"

// The label of the one at that place.
static inline uint32_t operator_label(const Timeline *timeline, size_t place) {
    return timeline->slices.label.items[timeline->operators.nesting.order.items[place]];
}

// NO_NAME for NONE.
static inline uint32_t operator_name(const Timeline *timeline, uint32_t place) {
    return place == NONE ? NO_NAME : timeline_label(timeline, operator_label(timeline, place))->name;
}

static inline Text operator_title(const Timeline *timeline, uint32_t name) {
    return name == NO_NAME ? TEXT(NO_OPERATOR) : timeline_text(timeline, name);
}
