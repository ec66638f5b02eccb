// Which events of a trace that has its own Chrome events belong to a cut.
#pragma once

#include "base/map.h"
#include "timeline/cut.h"
#include "timeline/formats/chrome/events.h"
#include "timeline/formats/chrome/export.h"

enum { NEEDS_FOR_VERDICTS = NEEDS_FOR_CUT | NEEDS_RECORDS | NEEDS_CORRELATIONS };

// Begins zeroed.
typedef struct Verdicts {
    const Cut *cut;
    ARRAY(uint8_t) of_records; // for what is not judged by its own time alone
    Map of_correlations;       // whether any activity with that id is kept
    int64_t earliest, latest;  // of the events that are kept by their time, or with an activity
    Symbols kept_tracks, kept_processes;
    Buffer key;
} Verdicts;

// These give false if memory is short.
bool verdicts_prepare(Verdicts *verdicts, const Timeline *timeline, const Cut *cut) MUST_CHECK;
// The records of the timeline's stored blocks that may hold a kept event.
bool verdicts_find_records(const Verdicts *verdicts, const Timeline *timeline, Spans *records) MUST_CHECK;

bool verdicts_keep(Verdicts *verdicts, const ChromeEvent *event, uint64_t record);
void verdicts_free(Verdicts *verdicts);
