// The type and the number of registers that an opcode gives each operand.
#pragma once

#include "instr/operands.h"

NumberType result_type(const Sass *sass);
// `results` counts this result and those after it.
uint8_t result_span(const Sass *sass, size_t results);
// `suffix` follows the register's name, and `position` counts all operands after the results.
Operand source_operand(const Sass *sass, uint16_t number, Text suffix, size_t position);

typedef struct MatrixShape {
    unsigned m, n, k;
} MatrixShape;

// From a modifier such as .16816 or .64x8x16. All 0 if there is none.
MatrixShape matrix_shape(const Sass *sass);
