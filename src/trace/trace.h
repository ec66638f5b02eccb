// An open trace: the handle of the public interface.
#pragma once

#include "analysis/analysis.h"
#include "trace/format.h"

struct ws_trace {
    char *path;
    ReadOptions options;
    const char *const *communication_patterns;
    const char *cubin;
    ws_disassemble_fn *disassemble;
    void *disassemble_context;
    const Format *format;
    Compression compression;
    Source *source; // NULL once it has been read
    bool can_reopen;
    Database database, companion; // if they are databases
    Timeline *timeline;           // once loaded
};

// As ws_trace_open, for a source that is open already. Takes it over, also on failure.
ws_trace *trace_of_source(Source *source, const char *path, const ws_open_options *options, ws_error *error);
// Loads it the first time.
Timeline *trace_timeline(ws_trace *trace, ws_error *error);
void trace_drop_timeline(ws_trace *trace);
// Makes the next trace_timeline hold what ReadOptions calls flaws and details, by reading again if it must.
void trace_require(ws_trace *trace, bool needs_flaws, bool needs_details);
// Loads the timeline, and enters the part of it that `options` choose.
bool trace_enter_part(ws_trace *trace, const ws_analyze_options *options, Part *part, ws_error *error) MUST_CHECK;
bool options_choose_a_part(const ws_analyze_options *options);
// Appends what ws_ranks_reduce gives for one file.
bool trace_reduce_ranks(ws_trace *trace, const ws_analyze_options *options, Buffer *out, ws_error *error) MUST_CHECK;
Input trace_as_input(const ws_trace *trace, uint64_t records);
// Any timeline as the text of a Chrome trace, for the caller to close before the trace. If another format has to be
// loaded for that, its damage is added to `damage`.
Source *trace_events(ws_trace *trace, Damage *damage, ws_error *error);
// The timeline of those events, whose `record` numbers count them. For the caller to free, also on failure.
bool trace_load_events(ws_trace *trace, Timeline *timeline, ws_error *error) MUST_CHECK;
// The input itself from its start, for the caller to close.
Source *trace_take_source(ws_trace *trace, ws_error *error);
