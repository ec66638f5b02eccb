// Whether a loop whose registers change is stuck all the same: a wait may count its turns, or read the timer to back
// off.
#pragma once

#include "instr/operands.h"

typedef struct TurnStep {
    uint32_t site;
    bool changes; // its mask or values differ among the last turns
} TurnStep;

// True if nothing changes that the loop's exits, stores or signals depend on. It needs the kernel's code, since a
// branch that is not taken leaves no record.
bool turn_is_stalled(const TurnStep *turn, size_t count, const InstrTrace *trace, const OperandTable *operands);
