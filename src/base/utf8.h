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
void utf8_append(Buffer *out, uint32_t code);
// Copies `text` with control characters, direction overrides and stray bytes spelled out, as in "\x1b".
void utf8_append_visible(Buffer *out, Text text);
// Copies `text` with what is not UTF-8 as REPLACEMENT_CHARACTER.
void utf8_append_valid(Buffer *out, Text text);
size_t utf8_length(Text text);
// Terminal columns that visible text takes.
size_t utf8_width(Text text);
// The longest start of visible text that fits in `width` columns.
Text utf8_fit(Text text, size_t width);
bool is_utf8(Text text);
