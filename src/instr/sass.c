#include "instr/sass.h"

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

Sass sass_decode(Text text) {
    Text rest = text, mnemonic = take_token(&rest);
    if (text_starts(mnemonic, "@")) mnemonic = take_token(&rest);
    return (Sass){
        .text = text,
        .mnemonic = mnemonic.length ? mnemonic : TEXT("UNKNOWN"),
        .memory_operands = count_memory_operands(rest),
        .is_exit = text_is_any_case(mnemonic, "EXIT") || text_starts(mnemonic, "EXIT."),
        .reads_clock = text_find(text, "CS2R") && text_find(text, "SR_CLOCKLO"),
    };
}

Text sass_without_semicolon(Text text) {
    text = text_trim(text);
    text.length -= text_ends(text, ";");
    return text_trim(text);
}
