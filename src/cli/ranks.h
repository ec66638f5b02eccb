// Flight-recorder dumps among the inputs of an analysis.
#pragma once

#include "cli/run_analysis.h"

// Marks them, and diagnoses them together. NULL if there are none, or with `*status` set.
ws_result *diagnose_dumps(Inputs *inputs, const AnalysisRun *run, int *status);
