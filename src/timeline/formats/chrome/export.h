// A timeline as the text of a Chrome trace. It must have all that is read, and outlive the source.
#pragma once

#include "io/source.h"
#include "timeline/cut.h"

// One that came from another format, in the PyTorch profiler's layout, which reads back to the same figures. `cut` may
// be NULL.
Source *chrome_export(const Timeline *timeline, const Cut *cut, ws_error *error);
// Without a cut, its slices are consecutive events from this one, and its allocations are the last, in order of time.
// False if memory is short.
bool chrome_export_first_slice(const Timeline *timeline, uint64_t *event) MUST_CHECK;

typedef ARRAY(Span) Spans;

// One that has its events' own texts: those of these records, which are in order. It needs only its arguments.
Source *chrome_stored_events(const Timeline *timeline, const Spans *records, ws_error *error);
