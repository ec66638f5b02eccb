// The verdict on races, and its evidence.
#pragma once

#include "analysis/instr/race/summary.h"
#include "result/result.h"

bool race_report(RaceSummary *summary, const InstrTrace *trace, ws_result *result) MUST_CHECK;
