// What the text of one SASS instruction says.
#pragma once

#include "base/text.h"

typedef struct Sass {
    Text text;
    Text mnemonic;   // with its modifiers, as in "LDG.E.64"; "UNKNOWN" if there is none
    uint32_t opcode; // the mnemonic's number within its trace
    uint8_t memory_operands;
    bool is_exit, reads_clock;
} Sass;

// Leaves `opcode` at 0.
Sass sass_decode(Text text);
// Without the " ;" that ends it.
Text sass_without_semicolon(Text text);
