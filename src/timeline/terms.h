// The words and numbers by which tables for users speak of a timeline's rows.
#pragma once

#include "timeline/timeline.h"

const char *slice_kind_term(SliceKind kind);
const char *work_term(WorkClass work);
const char *memory_action_term(MemoryAction action);
// False unless the track's id is a number, or "stream" and a number.
bool stream_number(const Timeline *timeline, uint32_t track, int64_t *number);

// -1 for NONE, and for a step without one.
static inline int64_t step_number(const Timeline *timeline, uint32_t step) {
    return step == NONE ? -1 : timeline->steps.items[step].number;
}
