// What every command that shows a result has in common.
#pragma once

#include "cli/inputs.h"

// --json, --csv, --top, --output and --fail-on.
extern const Option RESULT_OPTIONS[];

// Runs the analysis on each input, and prints warnings and errors. `*result` has those that could be read, or is NULL.
int analyze_inputs(Inputs *inputs, const char *name, ws_result **result);
// Renders as the options ask, and applies --fail-on.
int show_result(const Arguments *arguments, const Inputs *inputs, const ws_result *result);
// Both of the above. `patterns` is for ws_open_options, and may be NULL.
int run_analysis(const Arguments *arguments, const char *name, const char *const *patterns);
