// Reducing a trace that is open already.
#pragma once

#include "trace/trace.h"

// Appends what ws_ranks_reduce gives for one file.
bool trace_reduce_ranks(ws_trace *trace, const ws_analyze_options *options, Buffer *out, ws_error *error) MUST_CHECK;
