// Reading instruction traces for their analyses.
#pragma once

#include "analysis/analysis.h"
#include "trace/trace.h"

void analyze_instructions(ws_trace *trace, const Analysis *analysis, ws_result *result, ws_error *error);
// Adds the first difference of each warp, and both inputs.
void diff_instructions(ws_trace *a, ws_trace *b, ws_result *result, ws_error *error);
// Gives the sites of a trace that has been read their source lines, and says in a finding why a listing does not fit.
// Only a cubin or listing that the user named can be an error.
bool find_source_lines(const ws_trace *trace, InstrTrace *model, ws_result *result, ws_error *error) MUST_CHECK;

// The same in steps, for passes that must know during the reading which NOPs are warp syncs.
typedef struct SourceSearch SourceSearch;
SourceSearch *source_search_new(const ws_trace *trace, InstrTrace *model);
// Before each batch is handed on. False if memory is short.
bool source_search_nops(SourceSearch *search) MUST_CHECK;
bool source_search_lines(SourceSearch *search, ws_result *result, ws_error *error) MUST_CHECK;
void source_search_free(SourceSearch *search);
