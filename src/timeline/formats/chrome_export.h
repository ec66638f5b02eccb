// A timeline as the text of a Chrome trace, in the PyTorch profiler's layout, which reads back to the same figures.
#pragma once

#include "io/source.h"
#include "timeline/timeline.h"

// `timeline` must be finished, and outlive the source.
Source *chrome_export(const Timeline *timeline, ws_error *error);
