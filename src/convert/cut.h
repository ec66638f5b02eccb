// Which events of a Chrome trace belong to a piece of it. Slices are kept whole, so that their figures stay true.
#pragma once

#include "timeline/formats/chrome_events.h"
#include "timeline/timeline.h"

typedef struct CutOptions {
    int64_t start, end;            // from the start of the trace; NO_TIME: not given
    int64_t first_step, last_step; // -1: not given
    const char *const *tracks;     // ended by NULL; NULL: all
} CutOptions;

// Begins zeroed.
typedef struct Cut {
    int64_t start, end;
    ARRAY(uint8_t) verdicts; // by record, for what is not judged by its own time alone
    Map correlations;        // whether any activity with that id is kept
    Symbols kept_tracks, kept_processes;
    Buffer key;
} Cut;

bool cut_is_wanted(const CutOptions *options);
// `timeline` is that of the events to be cut, and is not needed afterwards. `origin` is the time that options count
// from.
bool cut_prepare(Cut *cut, const Timeline *timeline, const CutOptions *options, int64_t origin,
                 ws_error *error) MUST_CHECK;
bool cut_keeps(Cut *cut, const ChromeEvent *event, uint64_t record);
void cut_free(Cut *cut);
