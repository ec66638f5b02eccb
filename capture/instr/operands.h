// What an instruction's operands mean for its probes.
#pragma once

#include "site.h"

// The registers that reg_trace records, in CUTracer's order. Any beyond MOST_REGISTERS of a kind are left out.
typedef struct ListedRegisters {
    RegisterList registers, uniforms;
    uint32_t zero_uniforms; // a bit for each that is URZ, whose number varies by architecture
} ListedRegisters;

ListedRegisters operands_registers(const Instruction *instruction);
// RZ is passed as a constant.
Argument register_argument(int number);
// The first of the registers that hold what is loaded or stored, or NO_REGISTER.
int operands_value_register(const Instruction *instruction);
bool operands_may_change_guard(const Instruction *instruction);
bool operands_may_change_address(const Instruction *instruction, const Operand *memory);
// Of a copy whose lanes read only where it is true, and otherwise write zeros. False if it has none.
bool operands_read_predicate(const Sass *sass, Argument *predicate, bool *is_negated);
