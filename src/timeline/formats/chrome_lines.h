// The events of a Chrome trace, one on each line, for what reads NDJSON.
#pragma once

#include "io/chunks.h"

// `chrome` must outlive the result.
Source *chrome_as_lines(Source *chrome, const ReadOptions *options, ws_error *error);
