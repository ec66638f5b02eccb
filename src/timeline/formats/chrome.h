// The Chrome Trace Event format, from any producer.
#pragma once

#include "timeline/formats/chrome_events.h"
#include "timeline/timeline.h"

bool chrome_load(Source *source, const ReadOptions *options, Timeline *timeline, ws_error *error) MUST_CHECK;
