#include "base/utf8.h"

#include <utf8proc.h>

// Controls, line breaks, and what changes the direction of the text after it.
static bool is_hidden(uint32_t code) {
    const utf8proc_property_t *about = utf8proc_get_property((int32_t)code);
    return about->category == UTF8PROC_CATEGORY_CC || about->category == UTF8PROC_CATEGORY_ZL ||
           about->category == UTF8PROC_CATEGORY_ZP ||
           (about->category == UTF8PROC_CATEGORY_CF && about->bidi_class != UTF8PROC_BIDI_CLASS_BN);
}

Rune utf8_decode(const char *at, size_t available) {
    if ((uint8_t)*at < 0x80) return (Rune){(uint8_t)*at, 1, true};
    int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)at, (utf8proc_ssize_t)MIN(available, (size_t)4), &code);
    if (length > 0) return (Rune){(uint32_t)code, (uint8_t)length, true};
    // As in Python, one replacement stands for as many bytes as could still have begun a character.
    uint8_t completed[4] = {(uint8_t)*at, 0x80, 0x80, 0x80};
    size_t begun = 1;
    for (; begun < MIN(available, (size_t)3); begun++) {
        completed[begun] = (uint8_t)at[begun];
        if (utf8proc_iterate(completed, sizeof completed, &code) < 0) break;
    }
    return (Rune){REPLACEMENT_CHARACTER, (uint8_t)begun, false};
}

void utf8_append_harmless(Buffer *out, Text text) {
    for (Rune rune; text.length; text = text_from(text, rune.length)) {
        rune = utf8_decode(text.data, text.length);
        if (rune.valid && (!is_hidden(rune.code) || rune.code > 0xffff || rune.code == '\n' || rune.code == '\t' ||
                           text_starts(text, "\r\n")))
            buffer_add(out, text.data, rune.length);
        else
            buffer_format(out, "\\u%04x", rune.code);
    }
}

void utf8_append_visible(Buffer *out, Text text) {
    while (text.length) {
        Rune rune = utf8_decode(text.data, text.length);
        size_t taken = rune.valid ? rune.length : 1;
        if (rune.valid && !is_hidden(rune.code))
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
        size_t columns = rune.code < 0x80 ? 1 : (size_t)utf8proc_charwidth((int32_t)rune.code);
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
