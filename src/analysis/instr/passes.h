// The passes that diagnose kernels.
#pragma once

#include "analysis/analysis.h"

extern const InstrPass ACCESS_COSTS, DIVERGENCE, DATA_RACES, HANG_STATES, BAD_VALUES;
// These add findings and no tables.
extern const InstrPass ACCESS_FINDINGS, DIVERGENCE_FINDINGS, UNFINISHED_WARPS;
