// The words for what a trace leaves in doubt, and for what to record instead.
#pragma once

#include "analysis/instr/race/doubts.h"
#include "instr/instr.h"

// As "barriers were not traced. Record it with ...", without the full stop.
void doubts_describe(Doubts doubts, const InstrTrace *trace, Buffer *out);
