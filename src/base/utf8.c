#include "base/utf8.h"

typedef struct Range {
    uint32_t first, last;
} Range;

static const Range HIDDEN[] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
                               {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
static const Range ZERO_WIDTH[] = {{0x300, 0x36f}, {0x200b, 0x200d}, {0x20d0, 0x20ff}, {0xfe00, 0xfe0f}};
static const Range DOUBLE_WIDTH[] = {
    {0x1100, 0x115f}, {0x231a, 0x231b}, {0x23e9, 0x23f3}, {0x2614, 0x2615}, {0x26a1, 0x26a1},   {0x2705, 0x2705},
    {0x2728, 0x2728}, {0x274c, 0x274e}, {0x2753, 0x2757}, {0x2b50, 0x2b55}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},
    {0xf900, 0xfaff}, {0xfe30, 0xfe6f}, {0xff00, 0xff60}, {0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};

static bool in_ranges(uint32_t code, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count && code >= ranges[i].first; i++)
        if (code <= ranges[i].last) return true;
    return false;
}

Rune utf8_decode(const char *at, size_t available) {
    const uint8_t *bytes = (const uint8_t *)at;
    uint8_t lead = bytes[0];
    if (lead < 0x80) return (Rune){lead, 1, true};
    if (lead < 0xc2 || lead > 0xf4) return (Rune){REPLACEMENT_CHARACTER, 1, false};
    uint8_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    // The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF.
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    uint32_t code = lead & (0x7fU >> length);
    for (uint8_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if (i >= available || bytes[i] < low || bytes[i] > high) return (Rune){REPLACEMENT_CHARACTER, i, false};
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return (Rune){code, length, true};
}

void utf8_append(Buffer *out, uint32_t code) {
    static const uint8_t LEAD[] = {0, 0, 0xc0, 0xe0, 0xf0};
    uint8_t bytes[4];
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (uint8_t)(LEAD[length] | code);
    buffer_add(out, bytes, length);
}

void utf8_append_visible(Buffer *out, Text text) {
    while (text.length) {
        Rune rune = utf8_decode(text.data, text.length);
        size_t taken = rune.valid ? rune.length : 1;
        if (rune.valid && !in_ranges(rune.code, HIDDEN, COUNT_OF(HIDDEN)))
            buffer_add(out, text.data, taken);
        else if (taken == 1)
            buffer_format(out, "\\x%02x", (uint8_t)text.data[0]);
        else
            buffer_format(out, "\\u%04x", rune.code);
        text = text_from(text, taken);
    }
}

void utf8_append_valid(Buffer *out, Text text) {
    for (Rune rune; text.length; text = text_from(text, rune.length)) {
        rune = utf8_decode(text.data, text.length);
        utf8_append(out, rune.code);
    }
}

size_t utf8_length(Text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += (text.data[i] & 0xc0) != 0x80;
    return count;
}

// Measures the longest start of `text` within `limit` columns, and shortens `text` to it.
static size_t measure(Text *text, size_t limit) {
    size_t width = 0, at = 0;
    while (at < text->length) {
        Rune rune = utf8_decode(text->data + at, text->length - at);
        size_t columns = in_ranges(rune.code, ZERO_WIDTH, COUNT_OF(ZERO_WIDTH))
                             ? 0
                             : 1U + in_ranges(rune.code, DOUBLE_WIDTH, COUNT_OF(DOUBLE_WIDTH));
        if (columns > limit - width) break;
        width += columns;
        at += rune.length;
    }
    text->length = at;
    return width;
}

size_t utf8_width(Text text) {
    return measure(&text, SIZE_MAX);
}

Text utf8_fit(Text text, size_t width) {
    measure(&text, width);
    return text;
}

bool is_utf8(Text text) {
    for (Rune rune; text.length; text = text_from(text, rune.length))
        if (!(rune = utf8_decode(text.data, text.length)).valid) return false;
    return true;
}
