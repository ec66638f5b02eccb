// What each opcode does to memory and to the order among threads.
#pragma once

#include "instr/sass.h"

// Sets the role and what goes with it, from the mnemonic and the operands.
void opcode_explain(Sass *sass);
