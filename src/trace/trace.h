// An open trace: the handle of the public interface.
#pragma once

#include "analysis/analysis.h"
#include "trace/format.h"

struct ws_trace {
    char *path;
    ReadOptions options;
    const char *const *communication_patterns;
    const Format *format;
    Compression compression;
    Source *source; // NULL once it has been read
    bool can_reopen;
    Timeline *timeline; // once loaded
};

// Reads an instruction trace from its start into `model`, which begins zeroed, feeding each pass with its state.
bool trace_feed(ws_trace *trace, InstrTrace *model, const InstrPass *const *passes, void *const *states, size_t count,
                ws_error *error) MUST_CHECK;
// Loads it the first time.
Timeline *trace_timeline(ws_trace *trace, ws_error *error);
