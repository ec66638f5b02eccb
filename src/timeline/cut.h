// What belongs to a piece of a timeline that is to be written. Unlike a selection it has all that reaches into it, so
// that it looks whole in a viewer. Slices are not shortened, so that their figures stay true.
#pragma once

#include "timeline/timeline.h"

typedef struct CutOptions {
    int64_t start, end;            // from the start of the trace; NO_TIME: not given
    int64_t first_step, last_step; // -1: not given
    int64_t device;                // the same
    const char *const *tracks;     // ended by NULL; NULL: all
} CutOptions;

#define NO_CUT ((CutOptions){NO_TIME, NO_TIME, -1, -1, -1, NULL})

enum { NEEDS_FOR_CUT = NEEDS_SLICES | NEEDS_ACTIVITIES | NEEDS_POINTS };

// Begins zeroed.
typedef struct Cut {
    int64_t start, end, device;
    ARRAY(bool) slices, spans, counters, tracks, processes; // whether each is kept
} Cut;

bool cut_is_wanted(const CutOptions *options);
// `origin` is the time that options count from.
bool cut_prepare(Cut *cut, const Timeline *timeline, const CutOptions *options, int64_t origin,
                 ws_error *error) MUST_CHECK;
void cut_free(Cut *cut);

static inline bool cut_holds_time(const Cut *cut, int64_t time) {
    return time >= cut->start && time < cut->end;
}
