#include "instr/operands.h"

#include <stdio.h>

#include "instr/operand_types.h"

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

// Its bit in a set of predicates, which is 0 for one that is always true. False if it is no predicate.
static bool to_predicate(Text text, uint16_t *bit) {
    text_skip(&text, "!");
    unsigned shift = text_skip(&text, "U") ? 8 : 0;
    if (text.length != 2 || text.data[0] != 'P') return false;
    unsigned number = (unsigned)(text.data[1] - '0');
    *bit = (uint16_t)((text.data[1] == 'R' ? 0x7fU : number < 7 ? 1U << number : 0) << shift);
    return true;
}

// They come first, after any predicates that are results too.
static size_t result_count(const Sass *sass) {
    Text family = sass_family(sass);
    if (sass->role == ROLE_BRANCH || sass->role == ROLE_BARRIER || sass->role == ROLE_BARRIER_ARRIVE ||
        sass->role == ROLE_WARP_SYNC || text_find(family, "SETP") ||
        is_listed(family, "FCHK R2P R2B NANOSLEEP UR2UP SETCTAID"))
        return 0;
    return (sass->role == ROLE_ACCESS && sass->width == 32) || is_listed(family, "TEX TLD TLD4 TXD") ? 2 : 1;
}

static uint16_t guard_of(const Sass *sass) {
    Text rest = text_trim(sass->text), guard;
    uint16_t bit = 0;
    if (text_skip(&rest, "@") && text_split(&rest, ' ', &guard)) to_predicate(guard, &bit);
    return bit;
}

static void add_all(Operands *operands, const Sass *sass) {
    size_t position = 0, results = result_count(sass);
    size_t predicate_results = sass->role == ROLE_BRANCH || sass->role == ROLE_EXIT ? 0 : 2;
    const char *last = sass_last_operand(sass).data;
    for (Text rest = sass->operands, text; text_split(&rest, ',', &text);) {
        uint16_t number;
        text = text_trim(text);
        if (to_predicate(text, &number)) {
            bool is_result = !position && predicate_results && text.data != last;
            *(is_result ? &operands->predicates_written : &operands->predicates_read) |= number;
            predicate_results -= is_result;
            continue;
        }
        while (text_skip(&text, "-") || text_skip(&text, "|") || text_skip(&text, "~")) {
        }
        bool is_register = take_register(&text, &number), is_result = is_register && results;
        if (is_result)
            add(operands, (Operand){number, result_span(sass, results), .is_written = true});
        else if (is_register)
            add(operands, source_operand(sass, number, text, position));
        else if (text_starts(text, "c[") || text_starts(text, "cx["))
            operands->reads_constant = true;
        else
            add_reference(operands, text);
        position += !is_result;
        results = is_result ? results - 1 : 0;
    }
}

Operands operands_decode(const Sass *sass) {
    Operands operands = {.predicates_read = guard_of(sass), .result_type = (uint8_t)result_type(sass)};
    Text family = sass_family(sass);
    operands.varies = text_find(sass->operands, "SR_CLOCK") || text_find(sass->operands, "SR_GLOBALTIMER") ||
                      text_find(sass->operands, "SR_VIRT");
    operands.takes_carry = sass_has_modifier(sass, "X HI");
    operands.moves =
        is_listed(family, "MOV MOV32I UMOV R2UR SEL USEL FSEL SHFL MOVM PRMT") || sass_has_modifier(sass, "MOV");
    operands.shifts = !operands.result_type && (is_listed(family, "SHF SHL LOP3") ||
                                                text_is(sass->mnemonic, "IMAD.U32") || sass_has_modifier(sass, "SHL"));
    operands.exports = is_listed(family, "STTM SUST SURED STAS REDAS");
    operands.mixes_lanes = is_listed(family, "SHFL MOVM R2UR CREDUX") || text_ends(family, "MMA");
    add_all(&operands, sass);
    bool has_source = false;
    for (size_t i = 0; i < operands.count; i++) {
        Operand *operand = &operands.items[i];
        const Operand *result = operands.items;
        unsigned room = ZERO_REGISTER - operand->number % FIRST_UNIFORM;
        operand->span = (uint8_t)MAX(MIN(operand->span, room), 1U);
        operands.reads_floats |= operand->type != NUMBER_OTHER;
        if (operand->is_written) continue;
        has_source |= !is_zero_register(operand->number);
        operands.reads_result |=
            result->is_written && (operand_holds(result, operand->number) || operand_holds(operand, result->number));
    }
    // The compiler loads constants of any type as 0 * 0 + c.
    if (!has_source && text_is(family, "HFMA2")) {
        operands.moves = true;
        operands.result_type = NUMBER_OTHER;
    }
    return operands;
}

bool operand_table_update(OperandTable *table, const InstrTrace *trace) {
    for (size_t sass = table->count; sass < trace->sass.count; sass++)
        if (!ARRAY_ADD(*table, operands_decode(&trace->sass.items[sass]))) return false;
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

bool registers_find_uniform(const Registers *registers, const Operands *operands, unsigned number, uint32_t *value) {
    RegisterNumbers numbers;
    registers_number(registers, operands, &numbers);
    uint32_t position = number < REGISTER_NUMBERS ? registers_find(registers, &numbers, number) : NONE;
    if (position != NONE) *value = registers_value(registers, position, 0);
    return position != NONE;
}

RegisterName register_name(unsigned number) {
    RegisterName name;
    snprintf(name.text, sizeof name.text, "%sR%u", number >= FIRST_UNIFORM ? "U" : "", number % FIRST_UNIFORM);
    return name;
}
