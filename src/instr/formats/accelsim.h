// The traces of Accel-Sim's NVBit tool, raw or grouped, in versions 3 to 5.
#pragma once

#include "instr/instr.h"
#include "io/chunks.h"

bool accelsim_recognize(Text start);
InstrReader *accelsim_open(Source *source, const ReadOptions *options, InstrTrace *trace, ws_error *error);
