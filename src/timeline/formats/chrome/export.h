// A timeline as the text of a Chrome trace. It must have all that is read, and outlive the source.
#pragma once

#include "io/source.h"
#include "timeline/cut.h"

// One that came from another format, in the PyTorch profiler's layout, which reads back to the same figures. `cut` may
// be NULL.
Source *chrome_export(const Timeline *timeline, const Cut *cut, ws_error *error);

typedef ARRAY(Span) Spans;

// One that has its events' own texts: those of these records, which are in order. It needs only its arguments.
Source *chrome_stored_events(const Timeline *timeline, const Spans *records, ws_error *error);
