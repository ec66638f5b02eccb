// CUTracer's get_trace_statistics.
#pragma once

#include "compat/cutracer/validation.h"
#include "io/chunks.h"

// Writes one JSON object.
bool statistics_as_json(Source *source, FileKind kind, const ReadOptions *options, Buffer *out,
                        ws_error *error) MUST_CHECK;
