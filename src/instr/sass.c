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

// The first row that fits counts.
static const struct {
    const char *families, *modifiers; // one of the modifiers must be there, if any are given
    Role role;
    Space space;
    Access access;
} MEANINGS[] = {
    {"LDG", NULL, ROLE_ACCESS, SPACE_GLOBAL, ACCESS_LOAD},
    {"STG", NULL, ROLE_ACCESS, SPACE_GLOBAL, ACCESS_STORE},
    {"ATOMG RED REDG", NULL, ROLE_ACCESS, SPACE_GLOBAL, ACCESS_ATOMIC},
    {"LDS LDSM", NULL, ROLE_ACCESS, SPACE_SHARED, ACCESS_LOAD},
    {"STS STSM", NULL, ROLE_ACCESS, SPACE_SHARED, ACCESS_STORE},
    {"ATOMS", "ARRIVE", ROLE_POLLED_ARRIVE},
    {"ATOMS", NULL, ROLE_ACCESS, SPACE_SHARED, ACCESS_ATOMIC},
    {"LDGSTS", NULL, ROLE_ACCESS, SPACE_SHARED, ACCESS_COPY},
    {"LDL", NULL, ROLE_ACCESS, SPACE_LOCAL, ACCESS_LOAD},
    {"STL", NULL, ROLE_ACCESS, SPACE_LOCAL, ACCESS_STORE},
    {"LD", NULL, ROLE_ACCESS, SPACE_GENERIC, ACCESS_LOAD},
    {"ST", NULL, ROLE_ACCESS, SPACE_GENERIC, ACCESS_STORE},
    {"ATOM", NULL, ROLE_ACCESS, SPACE_GENERIC, ACCESS_ATOMIC},
    {"BRA BRX BRXU JMP JMX JMXU CALL RET BRK CONT SYNC", NULL, ROLE_BRANCH},
    {"BAR", "ARV", ROLE_BARRIER_ARRIVE},
    {"BAR", NULL, ROLE_BARRIER},
    {"UCGABAR_ARV", NULL, ROLE_CLUSTER_ARRIVE},
    {"UCGABAR_WAIT", NULL, ROLE_CLUSTER_WAIT},
    {"WARPSYNC", NULL, ROLE_WARP_SYNC},
    {"SYNCS", "EXCH", ROLE_MBARRIER_INIT},
    {"SYNCS", "ARRIVE", ROLE_MBARRIER_ARRIVE},
    {"SYNCS", "PHASECHK", ROLE_MBARRIER_WAIT},
    {"ARRIVES", NULL, ROLE_COPY_ARRIVE},
    {"LDGDEPBAR UTMACMDFLUSH", NULL, ROLE_COPY_COMMIT},
    {"DEPBAR", "LE", ROLE_COPY_WAIT},
    {"UTMALDG UTMASTG UTMAREDG UBLKCP UBLKRED", NULL, ROLE_BULK_COPY},
    {"HGMMA IGMMA QGMMA BGMMA UTCHMMA UTCIMMA UTCQMMA UTCOMMA UTCCP", NULL, ROLE_HIDDEN_READ},
    {"STAS REDAS", NULL, ROLE_CLUSTER_STORE},
};

static uint8_t access_width(const Sass *sass) {
    if (sass->matrices || sass_has_modifier(sass, "128")) return 16;
    if (sass_has_modifier(sass, "256")) return 32;
    if (sass_has_modifier(sass, "64 U64 S64 F64")) return 8;
    if (sass_has_modifier(sass, "U16 S16")) return 2;
    return sass_has_modifier(sass, "U8 S8") ? 1 : 4;
}

static void add_meaning(Sass *sass) {
    Text family = sass_family(sass);
    for (size_t i = 0; i < COUNT_OF(MEANINGS) && sass->role == ROLE_PLAIN; i++) {
        if (!is_listed(family, MEANINGS[i].families)) continue;
        if (MEANINGS[i].modifiers && !sass_has_modifier(sass, MEANINGS[i].modifiers)) continue;
        sass->role = (uint8_t)MEANINGS[i].role;
        sass->space = (uint8_t)MEANINGS[i].space;
        sass->access = (uint8_t)MEANINGS[i].access;
    }
    if (is_listed(family, "LDSM STSM"))
        sass->matrices = sass_has_modifier(sass, "4") ? 4 : sass_has_modifier(sass, "2") ? 2 : 1;
    sass->width = access_width(sass);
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
    if (sass.is_exit) sass.role = ROLE_EXIT;
    add_meaning(&sass);
    return sass;
}

Text sass_without_semicolon(Text text) {
    text = text_trim(text);
    text.length -= text_ends(text, ";");
    return text_trim(text);
}
