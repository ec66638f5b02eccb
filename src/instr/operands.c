#include "instr/operands.h"

#include <stdio.h>

// "R4", "RZ", "UR4" or "URZ", followed by anything.
static bool take_register(Text *rest, uint16_t *number) {
    Text text = *rest;
    uint64_t index = ZERO_REGISTER;
    bool is_uniform = text_skip(&text, "U");
    if (!text_skip(&text, "R")) return false;
    if (!text_skip(&text, "Z") && (!text_to_uint(text_take_digits(&text, 10), 10, &index) || index > ZERO_REGISTER))
        return false;
    *number = (uint16_t)(index + (is_uniform ? FIRST_UNIFORM : 0));
    *rest = text;
    return true;
}

static void add(Operands *operands, Operand operand) {
    if (operands->count < MOST_OPERANDS) operands->items[operands->count++] = operand;
}

// As in "desc[UR4][R2.64+UR6+0x10]". A tracer lists the descriptor last.
static void add_reference(Operands *operands, Text text) {
    Operand descriptor = {.span = 2, .is_descriptor = true};
    bool has_descriptor = text_skip(&text, "desc[") && take_register(&text, &descriptor.number);
    while (text.length) {
        bool may_precede = text.data[0] == '[' || text.data[0] == '+';
        text = text_from(text, 1);
        uint16_t number;
        if (may_precede && take_register(&text, &number))
            add(operands, (Operand){number, text_starts(text, ".64") ? 2 : 1, .is_address = true});
    }
    if (has_descriptor) add(operands, descriptor);
}

static NumberType named_type(Text modifier) {
    return text_is(modifier, "F32")    ? NUMBER_F32
           : text_is(modifier, "F64")  ? NUMBER_F64
           : text_is(modifier, "F16")  ? NUMBER_F16
           : text_is(modifier, "BF16") ? NUMBER_BF16
                                       : NUMBER_OTHER;
}

// A conversion names the type of its result and then of its source, and leaves out F32.
static NumberType converted_type(const Sass *sass, bool of_result) {
    NumberType types[2] = {NUMBER_F32, NUMBER_F32};
    size_t count = 0;
    for (Text rest = sass->mnemonic, modifier; count < 2 && text_split(&rest, '.', &modifier);)
        if (named_type(modifier)) types[count++] = named_type(modifier);
    return types[!of_result && (count == 2 || text_is(sass_family(sass), "F2F"))];
}

#define DOUBLE_FAMILIES "DADD DMUL DFMA DMNMX DSETP DSET DMMA"

// `position` counts all operands after the results. Moves and selections copy bits, whatever they stand for.
static NumberType source_type(const Sass *sass, size_t position) {
    Text family = sass_family(sass);
    NumberType half = sass_has_modifier(sass, "BF16 BF16_V2") ? NUMBER_BF16 : NUMBER_F16;
    if (is_listed(family, "FADD FADD32I FMUL FMUL32I FFMA FFMA32I FMNMX FMNMX3 FSETP FSET FCHK FSWZADD RRO"))
        return NUMBER_F32;
    if (is_listed(family, DOUBLE_FAMILIES)) return NUMBER_F64;
    if (is_listed(family, "HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HMNMX2 HSETP2 HSET2")) return half;
    if (text_is(family, "MUFU") && sass_has_modifier(sass, "RCP64H RSQ64H")) return NUMBER_F64_HIGH;
    if (is_listed(family, "MUFU F2F F2I FRND")) return converted_type(sass, false);
    if (text_is(family, "F2FP"))
        return position < 2 && !text_find(sass->mnemonic, "UNPACK") ? NUMBER_F32 : NUMBER_OTHER;
    if (!text_is(family, "HMMA") || position > 2) return NUMBER_OTHER;
    return sass_has_modifier(sass, position == 2 ? "F32" : "TF32") ? NUMBER_F32 : position == 2 ? NUMBER_F16 : half;
}

// Of the matrices A, B and C, of which the result is like C.
static uint8_t fragment_span(const Sass *sass, size_t position) {
    if (position >= 2) return sass_has_modifier(sass, "F32") && !sass_has_modifier(sass, "884") ? 4 : 2;
    bool is_deep =
        sass_has_modifier(sass, "16816") || (sass_has_modifier(sass, "TF32") && sass_has_modifier(sass, "1688"));
    return (uint8_t)((is_deep ? 4 : 2) >> position);
}

static uint8_t result_span(const Sass *sass) {
    Text family = sass_family(sass);
    if (sass->matrices) return sass->matrices;
    if (text_is(family, "HMMA")) return fragment_span(sass, 2);
    if (text_is(family, "CS2R")) return sass_has_modifier(sass, "32") ? 1 : 2;
    if (is_listed(family, "F2F I2F FRND")) return converted_type(sass, true) == NUMBER_F64 ? 2 : 1;
    if (text_is(family, "F2I")) return sass_has_modifier(sass, "S64 U64") ? 2 : 1;
    if (is_listed(family, DOUBLE_FAMILIES) || sass_has_modifier(sass, "WIDE")) return 2;
    if (sass->role != ROLE_ACCESS && !sass_has_modifier(sass, "64 128")) return 1; // SHF.U64 gives one half
    return (uint8_t)MAX(sass->width / 4, 1);
}

static Operand source_operand(const Sass *sass, uint16_t number, Text suffix, size_t position) {
    Text family = sass_family(sass);
    Operand operand = {number, 1, (uint8_t)source_type(sass, position), LOW_HALF | HIGH_HALF};
    if (text_find(suffix, ".F32")) operand.type = NUMBER_F32;
    if (is_listed(family, "MUFU F2F F2I FRND") || text_find(suffix, ".H0_H0")) operand.halves = LOW_HALF;
    if (text_find(suffix, ".H1") && !text_find(suffix, ".H1_H0")) operand.halves = HIGH_HALF;
    if (operand.type == NUMBER_F64 || (position == 2 && sass_has_modifier(sass, "WIDE"))) operand.span = 2;
    if (sass->role == ROLE_ACCESS) operand.span = result_span(sass);
    if (text_is(family, "HMMA")) operand.span = fragment_span(sass, position);
    return operand;
}

static bool is_predicate(Text text) {
    text_skip(&text, "U");
    return text.length == 2 && text.data[0] == 'P';
}

// The result comes first, after any predicates that are results too.
static bool may_have_result(const Sass *sass) {
    Text family = sass_family(sass);
    return sass->role != ROLE_BRANCH && sass->role != ROLE_BARRIER && sass->role != ROLE_BARRIER_ARRIVE &&
           sass->role != ROLE_WARP_SYNC && !text_find(family, "SETP") &&
           !is_listed(family, "FCHK R2P R2B NANOSLEEP UR2UP SETCTAID");
}

static Operands decode(const Sass *sass) {
    Operands operands = {0};
    operands.varies = text_find(sass->operands, "SR_CLOCK") || text_find(sass->operands, "SR_GLOBALTIMER") ||
                      text_find(sass->operands, "SR_VIRT");
    operands.takes_carry = sass_has_modifier(sass, "X HI");
    bool awaits_result = may_have_result(sass);
    size_t position = 0;
    for (Text rest = sass->operands, text; text_split(&rest, ',', &text);) {
        text = text_trim(text);
        if (is_predicate(text)) continue;
        while (text_skip(&text, "-") || text_skip(&text, "|") || text_skip(&text, "~")) {
        }
        uint16_t number;
        bool is_register = take_register(&text, &number), is_result = is_register && awaits_result;
        if (is_result)
            add(&operands, (Operand){number, result_span(sass), .is_written = true});
        else if (is_register)
            add(&operands, source_operand(sass, number, text, position));
        else if (text_starts(text, "c[") || text_starts(text, "cx["))
            operands.reads_constant = true;
        else
            add_reference(&operands, text);
        position += !is_result;
        awaits_result = false;
    }
    for (size_t i = 0; i < operands.count; i++) {
        Operand *operand = &operands.items[i];
        unsigned room = ZERO_REGISTER - operand->number % FIRST_UNIFORM;
        operand->span = (uint8_t)MAX(MIN(operand->span, room), 1U);
        operands.reads_floats |= operand->type != NUMBER_OTHER;
    }
    return operands;
}

bool operand_table_update(OperandTable *table, const InstrTrace *trace) {
    for (size_t sass = table->count; sass < trace->sass.count; sass++)
        if (!ARRAY_ADD(*table, decode(&trace->sass.items[sass]))) return false;
    return true;
}

// A tracer lists equally many registers for each operand, but one for an address and two for a descriptor.
static void derive_numbers(const Operands *operands, bool of_uniform, size_t count, uint16_t *numbers) {
    enum { WIDEST = 4 };
    for (unsigned each = 1; each <= WIDEST; each *= 2) {
        size_t found = 0;
        for (const Operand *operand = operands->items; operand < operands->items + operands->count; operand++) {
            if ((operand->number >= FIRST_UNIFORM) != of_uniform) continue;
            unsigned listed = operand->is_descriptor ? 2 : operand->is_address ? 1 : each;
            for (unsigned i = 0; i < listed; i++, found++)
                if (found < count) numbers[found] = (uint16_t)MIN(operand->number + i, operand->number | 0xffU);
        }
        if (found == count) return;
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = REGISTER_NUMBERS;
}

void registers_number(const Registers *registers, const Operands *operands, RegisterNumbers *numbers) {
    uint16_t *uniform = numbers->of + registers->count;
    for (size_t i = 0; registers->has_numbers && i < registers->count; i++)
        numbers->of[i] = registers->numbers[i];
    for (size_t i = 0; registers->has_uniform_numbers && i < registers->uniform_count; i++)
        uniform[i] = FIRST_UNIFORM + registers->uniform_numbers[i];
    if (!registers->has_numbers && registers->count) derive_numbers(operands, false, registers->count, numbers->of);
    if (!registers->has_uniform_numbers && registers->uniform_count)
        derive_numbers(operands, true, registers->uniform_count, uniform);
}

uint32_t registers_find(const Registers *registers, const RegisterNumbers *numbers, unsigned number) {
    for (uint32_t position = (uint32_t)registers->count + registers->uniform_count; position--;)
        if (numbers->of[position] == number) return position;
    return NONE;
}

RegisterName register_name(unsigned number) {
    RegisterName name;
    snprintf(name.text, sizeof name.text, "%sR%u", number >= FIRST_UNIFORM ? "U" : "", number % FIRST_UNIFORM);
    return name;
}
