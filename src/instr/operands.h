// Which registers an instruction reads and writes, and as what.
#pragma once

#include "instr/instr.h"

// Uniform registers are numbered after the others.
enum { ZERO_REGISTER = 255, FIRST_UNIFORM = 256, UNIFORM_ZERO = 511, REGISTER_NUMBERS = 512, MOST_OPERANDS = 12 };

// Narrow numbers have 8 bits or fewer, and are not looked into.
typedef enum NumberType {
    NUMBER_OTHER,
    NUMBER_F32,
    NUMBER_F64,
    NUMBER_F64_HIGH,
    NUMBER_F16,
    NUMBER_BF16,
    NUMBER_NARROW
} NumberType;
enum { LOW_HALF = 1, HIGH_HALF = 2 };

typedef struct Operand {
    uint16_t number;
    uint8_t span; // registers from that one on
    uint8_t type;
    uint8_t halves; // of a 16-bit type, those that are read
    bool is_written, is_address, is_descriptor;
} Operand;

// In the order of the text. Predicates, constants and immediates are not among them.
typedef struct Operands {
    Operand items[MOST_OPERANDS];
    uint8_t count;
    uint8_t result_type;
    uint16_t predicates_read, predicates_written; // a bit for each of P0 to P6, and from bit 8 on for UP0 to UP6
    bool reads_constant, reads_floats, takes_carry;
    bool moves;        // its result is the bits of a source, whatever they stand for
    bool shifts;       // it shifts or masks bits, as when a bf16 is widened
    bool exports;      // its sources go where no check follows: to tensor memory, a surface or another block
    bool mixes_lanes;  // one lane's result can come from another's source
    bool reads_result; // the old value of its first result is among its sources
    bool varies;       // its result differs from run to run, as a clock's does
} Operands;

#define FOR_EACH_OPERAND(operand, operands)                                                                            \
    for (const Operand *operand = (operands)->items; operand < (operands)->items + (operands)->count; operand++)
#define FOR_EACH_RESULT(result, operands)                                                                              \
    for (const Operand *result = (operands)->items;                                                                    \
         result < (operands)->items + (operands)->count && result->is_written; result++)

// By SASS. Begins zeroed.
typedef ARRAY(Operands) OperandTable;

Operands operands_decode(const Sass *sass);
// Decodes the instructions that are new. False if memory is short.
bool operand_table_update(OperandTable *table, const InstrTrace *trace) MUST_CHECK;

// The number of each register in a record, and then of each uniform one; REGISTER_NUMBERS where it cannot be told.
typedef struct RegisterNumbers {
    uint16_t of[2 * MOST_REGISTERS];
} RegisterNumbers;

void registers_number(const Registers *registers, const Operands *operands, RegisterNumbers *numbers);
// The last position of that register in the record, or NONE.
uint32_t registers_find(const Registers *registers, const RegisterNumbers *numbers, unsigned number);

// The value of a uniform register. False if the record does not have it.
bool registers_find_uniform(const Registers *registers, const Operands *operands, unsigned number, uint32_t *value);

typedef struct RegisterName {
    char text[8];
} RegisterName;

// "R4" or "UR4".
RegisterName register_name(unsigned number);

static inline bool operand_holds(const Operand *operand, unsigned number) {
    return number - operand->number < operand->span;
}

static inline bool is_zero_register(unsigned number) {
    return number == ZERO_REGISTER || number == UNIFORM_ZERO;
}

// The value in one lane of the record's register at this position, the uniform ones coming last.
static inline uint32_t registers_value(const Registers *registers, size_t position, unsigned lane) {
    return position < registers->count ? registers->values[position][lane]
                                       : registers_uniform(registers)[position - registers->count];
}
