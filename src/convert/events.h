// Any timeline, or a cut of it, as Chrome events with their text. A trace that has such events gives its own.
#pragma once

#include "convert/verdicts.h"
#include "trace/trace.h"

// Begins zeroed, and must not move.
typedef struct Events {
    Source *source; // the text of a Chrome trace, which may hold more than the cut
    Damage damage;  // of the trace, as far as it has been read
    ChromeReader *reader;
    Cut cut;
    Verdicts verdicts; // if the source holds more
    Spans records;     // that the source holds
    size_t span;
    uint64_t record;
} Events;

// What loading the trace must keep for this. Only a pipe's first reading has to heed it.
unsigned events_need(const ws_trace *trace, const CutOptions *cut);
// `origin` is the time that the cut counts from; NO_TIME: the start of the trace.
bool events_open(Events *events, ws_trace *trace, const CutOptions *cut, int64_t origin, ws_error *error) MUST_CHECK;
// Parses the source, and leaves out what is not in the cut. Valid until the next call. NULL at the end, or with `error`
// set.
const ChromePiece *events_next(Events *events, const ReadOptions *options, ws_error *error);
void events_close(Events *events);
