// A timeline's events, one on each line, for what reads NDJSON.
#pragma once

#include "convert/events.h"

// `events` must outlive the result. Their damage goes out with the lines.
Source *events_as_lines(Events *events, const ReadOptions *options, ws_error *error);
