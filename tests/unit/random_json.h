// Seeded random JSON, rich in what the fast paths treat specially.
#pragma once

#include "base/buffer.h"
#include "support.h"

static inline void random_space(Chance *chance, Buffer *out) {
    static const char *const SPACES[] = {"", "", "", "", "", " ", "\n  ", "\r\n\t"};
    buffer_string(out, PICK(chance, SPACES));
}

static inline void random_string(Chance *chance, Buffer *out) {
    static const char *const PIECES[] = {"a",
                                         "name",
                                         " ",
                                         "0x1f",
                                         "{[,:]}",
                                         "\\\"",
                                         "\\\\",
                                         "\\n",
                                         "\\/",
                                         "\\u00e9",
                                         "\\ud83d\\ude00",
                                         "é",
                                         "€",
                                         "😀",
                                         "a long stretch of plain text, past one vector"};
    buffer_char(out, '"');
    for (size_t count = below(chance, 5); count; count--)
        buffer_string(out, PICK(chance, PIECES));
    buffer_char(out, '"');
}

static inline void random_digit_list(Chance *chance, Buffer *out, size_t longest, const char *comma) {
    buffer_char(out, '[');
    for (size_t i = 0, count = below(chance, longest + 1); i < count; i++) {
        buffer_string(out, i ? comma : "");
        buffer_uint(out, random_bits(chance) >> (10 + below(chance, 54)));
    }
    buffer_char(out, ']');
}

static inline void random_value(Chance *chance, Buffer *out, int depth) { // NOLINT(misc-no-recursion)
    static const char *const SCALARS[] = {"true", "false", "null",  "0",   "-0",      "7",
                                          "-12",  "1.5",   "0.001", "1e5", "-2.5E-3", "123456789012345678"};
    size_t kind = below(chance, depth ? 8 : 4);
    const char *comma = below(chance, 2) ? "," : ", ";
    if (kind < 2) buffer_string(out, PICK(chance, SCALARS));
    if (kind == 2) random_string(chance, out);
    if (kind == 3) random_digit_list(chance, out, below(chance, 2) ? 40 : 3, comma);
    if (kind < 4) return;
    buffer_char(out, kind == 6 ? '{' : '[');
    for (size_t i = 0, count = below(chance, kind == 4 ? 20 : 5); i < count; i++) {
        if (i) buffer_string(out, comma);
        if (kind == 4) random_digit_list(chance, out, 6, comma);
        if (kind == 7) random_string(chance, out);
        if (kind == 4 || kind == 7) continue;
        random_space(chance, out);
        if (kind == 6) buffer_format(out, "\"key%zu\":", i);
        random_space(chance, out);
        random_value(chance, out, depth - 1);
        random_space(chance, out);
    }
    buffer_char(out, kind == 6 ? '}' : ']');
}

static inline void mutate_buffer(Chance *chance, Buffer *text) {
    assert_true(buffer_reserve(text, 1));
    text->length = mutate(chance, text->data, text->length);
}
