// UTF-8, and making text safe to show on a terminal.
#pragma once

#include "base/buffer.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

typedef struct Rune {
    uint32_t code;  // REPLACEMENT_CHARACTER if not valid
    uint8_t length; // if not valid: the bytes that could still have begun a character, at least 1
    bool valid;
} Rune;

// The character that a high and a low surrogate stand for.
static inline uint32_t utf16_pair(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

// `available` is at least 1.
Rune utf8_decode(const char *at, size_t available);

// Inline, since the recorder has it too, and brings no library into the traced program.
static inline void utf8_append(Buffer *out, uint32_t code) {
    static const uint8_t LEAD[] = {0, 0, 0xc0, 0xe0, 0xf0};
    uint8_t bytes[4];
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (uint8_t)(LEAD[length] | code);
    buffer_add(out, bytes, length);
}

// Copies `text` with control characters, direction overrides and stray bytes spelled out, as in "\x1b".
void utf8_append_visible(Buffer *out, Text text);
// The same for whole lines of JSON or CSV, with escapes that mean the same in JSON.
void utf8_append_harmless(Buffer *out, Text text);
// Copies `text` with what is not UTF-8 as REPLACEMENT_CHARACTER.
void utf8_append_valid(Buffer *out, Text text);
size_t utf8_length(Text text);
// Terminal columns that visible text takes.
size_t utf8_width(Text text);
// The longest start of visible text that fits in `width` columns.
Text utf8_fit(Text text, size_t width);
bool is_utf8(Text text);
