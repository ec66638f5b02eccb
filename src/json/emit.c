#include "json/emit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "json/scan.h"

static bool needs_care(char c) {
    return (int8_t)c < 0x20 || c == '"' || c == '\\';
}

void emit_string(Buffer *out, Text text) {
    static const char SPECIAL[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";
    buffer_char(out, '"');
    while (text.length) {
        size_t plain = 0;
        while (plain < text.length && !needs_care(text.data[plain]))
            plain++;
        buffer_add(out, text.data, plain);
        text = text_from(text, plain);
        if (!text.length) break;
        Rune rune = utf8_decode(text.data, text.length);
        const char *special = text.data[0] ? strchr(SPECIAL, text.data[0]) : NULL;
        if (special)
            buffer_add(out, (char[]){'\\', LETTERS[special - SPECIAL]}, 2);
        else if (rune.code < 0x20)
            buffer_format(out, "\\u%04x", rune.code);
        else
            utf8_append(out, rune.code);
        text = text_from(text, rune.length);
    }
    buffer_char(out, '"');
}

// Finds the fewest significant digits that give `size` back, and returns the power of ten of the first.
static int shortest_digits(double size, char digits[static 20]) {
    char text[40];
    for (int decimals = 0; decimals <= 16; decimals++) {
        snprintf(text, sizeof text, "%.*e", decimals, size);
        if (strtod(text, NULL) == size) break;
    }
    const char *at = text;
    // Only digits are copied, so a host program's locale cannot change the decimal point.
    for (; *at != 'e'; at++)
        if (is_digit(*at)) *digits++ = *at;
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10);
}

void emit_real(Buffer *out, double number) {
    if (!isfinite(number)) {
        buffer_string(out, "null");
        return;
    }
    char digits[20] = "";
    int power = shortest_digits(fabs(number), digits), count = (int)strlen(digits);
    if (signbit(number)) buffer_char(out, '-');
    if (power < -4 || power >= 16) {
        buffer_format(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, power);
    } else if (power < 0) {
        buffer_format(out, "0.%.*s%s", -power - 1, "000", digits);
    } else {
        buffer_format(out, "%.*s", power + 1, digits);
        buffer_repeat(out, "0", (size_t)MAX(power + 1 - count, 0));
        buffer_format(out, ".%s", count > power + 1 ? digits + power + 1 : "0");
    }
}

void emit_microseconds(Buffer *out, int64_t nanoseconds) {
    uint64_t size = nanoseconds < 0 ? 0 - (uint64_t)nanoseconds : (uint64_t)nanoseconds;
    if (nanoseconds < 0) buffer_char(out, '-');
    buffer_uint(out, size / 1000);
    buffer_add(out, (char[]){'.', (char)('0' + size / 100 % 10), (char)('0' + size / 10 % 10), (char)('0' + size % 10)},
               4);
}

void emit_line_break(Buffer *out, size_t level) {
    buffer_char(out, '\n');
    buffer_repeat(out, "  ", level);
}

static void emit_scalar(Buffer *out, Value value) {
    if (value.kind != VALUE_ESCAPED) {
        buffer_text(out, value_source(value));
        return;
    }
    Buffer scratch = {0};
    emit_string(out, value_text(value, &scratch));
    out->failed |= scratch.failed;
    buffer_free(&scratch);
}

// Goes token by token, so that depth costs no stack.
static void emit_tokens(Buffer *out, Value value, bool is_indented, size_t level) {
    Scanner scanner = scanner_make(false, false);
    scanner.end = value.data + value.length;
    for (const char *at = value.data; at < scanner.end;) {
        at = scan_space(&scanner, at);
        char c = *at;
        if (!strchr("[]{},:", c)) {
            Value scalar;
            at = scan_value(&scanner, at, &scalar);
            emit_scalar(out, scalar);
            continue;
        }
        at++;
        bool opens = c == '[' || c == '{';
        if (is_indented && (c == ']' || c == '}')) emit_line_break(out, --level);
        buffer_char(out, c);
        if (opens) at = scan_space(&scanner, at);
        if (opens && (*at == ']' || *at == '}'))
            buffer_char(out, *at++);
        else if (is_indented && (opens || c == ','))
            emit_line_break(out, level += opens);
        else if (is_indented && c == ':')
            buffer_char(out, ' ');
    }
}

void emit_compact(Buffer *out, Value value) {
    if (value.kind == VALUE_LIST || value.kind == VALUE_OBJECT)
        emit_tokens(out, value, false, 0);
    else
        emit_scalar(out, value);
}

void emit_indented(Buffer *out, Value value, size_t level) {
    emit_tokens(out, value, true, level);
}
