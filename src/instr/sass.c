#include "instr/sass.h"

#include "instr/opcodes.h"

static Text take_token(Text *rest) {
    *rest = text_trim(*rest);
    Text token = {rest->data, 0};
    while (token.length < rest->length && !is_space(token.data[token.length]) && token.data[token.length] != ';')
        token.length++;
    *rest = text_from(*rest, token.length);
    return token;
}

// Brackets after a word hold a descriptor or a constant bank, as in "desc[UR4][R2.64]" and "c[0x0][0x28]".
static uint8_t count_memory_operands(Text operands) {
    uint8_t count = 0;
    for (Text operand; text_split(&operands, ',', &operand);) {
        operand = text_trim(operand);
        bool is_memory = text_starts(operand, "[") || (text_starts(operand, "desc[") && text_find(operand, "]["));
        if (is_memory && count < UINT8_MAX) count++;
    }
    return count;
}

bool is_listed(Text word, const char *list) {
    for (Text rest = text_of(list), listed; text_split(&rest, ' ', &listed);)
        if (text_equal(word, listed)) return true;
    return false;
}

Text sass_family(const Sass *sass) {
    Text rest = sass->mnemonic, family = rest;
    text_split(&rest, '.', &family);
    return family;
}

bool sass_has_modifier(const Sass *sass, const char *list) {
    for (Text rest = text_from(sass->mnemonic, sass_family(sass).length), modifier; text_split(&rest, '.', &modifier);)
        if (is_listed(modifier, list)) return true;
    return false;
}

Text sass_operand(const Sass *sass, size_t position) {
    for (Text rest = sass->operands, operand; text_split(&rest, ',', &operand);)
        if (!position--) return text_trim(operand);
    return TEXT("");
}

Text sass_last_operand(const Sass *sass) {
    Text last = TEXT("");
    for (Text rest = sass->operands, operand; text_split(&rest, ',', &operand);)
        last = operand;
    return text_trim(last);
}

// As in .A1T0: the arrivals, and then the bytes. The usual form, with one arrival and a register, has no such word.
int sass_byte_sign(const Sass *sass) {
    if (sass->role != ROLE_MBARRIER_ARRIVE || sass_has_modifier(sass, "A1T0 ART0 A0T1")) return 0;
    return sass_has_modifier(sass, "A0TX") ? -1 : 1;
}

Sass sass_decode(Text text) {
    Text rest = text, mnemonic = take_token(&rest);
    bool is_guarded = text_starts(mnemonic, "@");
    if (is_guarded) mnemonic = take_token(&rest);
    Sass sass = {
        .text = text,
        .mnemonic = mnemonic.length ? mnemonic : TEXT("UNKNOWN"),
        .operands = sass_without_semicolon(rest),
        .memory_operands = count_memory_operands(rest),
        .is_exit = text_is_any_case(mnemonic, "EXIT") || text_starts(mnemonic, "EXIT."),
        .reads_clock = text_find(text, "CS2R") && text_find(text, "SR_CLOCKLO"),
        .is_guarded = is_guarded,
    };
    opcode_explain(&sass);
    if (sass.is_exit) sass.role = ROLE_EXIT;
    return sass;
}

Text sass_without_semicolon(Text text) {
    text = text_trim(text);
    text.length -= text_ends(text, ";");
    return text_trim(text);
}
