#include "operands.h"

static void add(RegisterList *list, int number) {
    if (number != NO_REGISTER && list->count < MOST_REGISTERS)
        list->numbers[list->count++] = (uint8_t)MIN(number, ZERO_REGISTER);
}

static void add_uniform(ListedRegisters *listed, int number, bool is_zero) {
    if (number == NO_REGISTER) return;
    if (is_zero) listed->zero_uniforms |= 1U << listed->uniforms.count;
    add(&listed->uniforms, number);
}

static void add_descriptor(ListedRegisters *listed, int number, bool is_zero) {
    add_uniform(listed, number, is_zero);
    if (number != NO_REGISTER) add_uniform(listed, number + !is_zero, is_zero);
}

static void add_named_uniforms(ListedRegisters *listed, const char *text) {
    while ((text = strstr(text, "UR"))) {
        Text rest = text_of(text += 2);
        uint64_t number;
        if (text_to_uint(text_take_digits(&rest, 10), 10, &number) && number < ZERO_REGISTER)
            add_uniform(listed, (int)number, false);
    }
}

static bool is_listed_uniform(const ListedRegisters *listed, int number) {
    return memchr(listed->uniforms.numbers, number, listed->uniforms.count);
}

// CUTracer lists only the register that is named. A matrix descriptor has two, and a warpgroup's operand holds two.
static void add_matrix_descriptors(ListedRegisters *listed, const char *sass) {
    int words = strstr(sass, "GMMA") ? 4 : 2;
    for (const char *at = sass; (at = strstr(at, "gdesc[UR")); at++) {
        Text rest = text_of(at + strlen("gdesc[UR"));
        uint64_t number;
        if (!text_to_uint(text_take_digits(&rest, 10), 10, &number) || number + 4 > ZERO_REGISTER) continue;
        for (int word = 0; word < words; word++)
            if (!is_listed_uniform(listed, (int)number + word)) add_uniform(listed, (int)number + word, false);
    }
}

ListedRegisters operands_registers(const Instruction *instruction) {
    ListedRegisters listed = {0};
    int width = (int)(instruction->size / 4);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const Operand *operand = &instruction->operands[i];
        bool is_zero = strstr(operand->text, "URZ");
        switch (operand->kind) {
        case OPERAND_REGISTER:
            for (int word = 0; word < width; word++)
                add(&listed.registers, operand->number + word);
            break;
        case OPERAND_UNIFORM:
            for (int word = 0; word < width; word++)
                add_uniform(&listed, operand->number + (is_zero ? 0 : word), is_zero);
            break;
        case OPERAND_MEMORY:
            add(&listed.registers, operand->number);
            add_uniform(&listed, operand->uniforms[0], is_zero && !strstr(operand->text, "desc[URZ"));
            add_descriptor(&listed, operand->uniforms[1], strstr(operand->text, "desc[URZ"));
            break;
        case OPERAND_DESCRIPTOR: add_descriptor(&listed, operand->number, is_zero); break;
        case OPERAND_GENERIC: add_named_uniforms(&listed, operand->text); break;
        case OPERAND_TMA_HANDLE:
            for (size_t slot = 0; slot < COUNT_OF(operand->uniforms); slot++)
                add_uniform(&listed, operand->uniforms[slot], false);
            break;
        default: break;
        }
    }
    add_matrix_descriptors(&listed, instruction->sass);
    return listed;
}

bool operands_read_predicate(const Sass *sass, Argument *predicate, bool *is_negated) {
    Text last = sass_last_operand(sass);
    uint64_t number;
    *is_negated = text_skip(&last, "!");
    if (!sass->may_fill) return false;
    bool is_variable = text_skip(&last, "P") && text_to_uint(last, 10, &number);
    *predicate = is_variable ? (Argument){ARGUMENT_PREDICATE, number} : (Argument){ARGUMENT_32, 1};
    return true;
}

Argument register_argument(int number) {
    return number >= ZERO_REGISTER ? (Argument){ARGUMENT_32, 0} : (Argument){ARGUMENT_REGISTER, (uint64_t)number};
}

int operands_value_register(const Instruction *instruction) {
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == OPERAND_REGISTER) return instruction->operands[i].number;
    return NO_REGISTER;
}

bool operands_may_change_guard(const Instruction *instruction) {
    const Operand *guard = &instruction->guard;
    for (size_t i = 0; guard->kind != OPERAND_OTHER && i < instruction->operand_count; i++) {
        const Operand *operand = &instruction->operands[i];
        if ((operand->kind == guard->kind && operand->number == guard->number) || strstr(operand->text, "PR"))
            return true;
    }
    return false;
}

// Destinations stand before the address. One may be wider than the size of the access says, as for LDSM.
bool operands_may_change_address(const Instruction *instruction, const Operand *memory) {
    int base = memory->number, width = MAX((int)instruction->size / 4, strstr(instruction->sass, "LDSM") ? 4 : 1);
    if (base == NO_REGISTER || base == ZERO_REGISTER) return false;
    for (const Operand *operand = instruction->operands; operand < memory; operand++)
        if (operand->kind == OPERAND_REGISTER && operand->number <= base + 1 && base < operand->number + width)
            return true;
    return false;
}
