// What every command that shows a result has in common.
#pragma once

#include "cli/inputs.h"

// --json, --csv, --top, --output and --fail-on.
extern const Option RESULT_OPTIONS[];

// Returns an exit status.
typedef int ResultShower(const Arguments *arguments, const Inputs *inputs, const ws_result *result);

// Renders as the options ask, and applies --fail-on.
ResultShower show_result;

typedef struct AnalysisRun {
    const char *name;
    const char *const *communication_patterns; // may be NULL
    ws_analyze_options options;                // its size need not be set
    ResultShower *show;                        // NULL: show_result
} AnalysisRun;

// Runs the analysis on each input, prints warnings and errors, and shows the result of those that could be read.
int run_analysis(const Arguments *arguments, AnalysisRun run);
