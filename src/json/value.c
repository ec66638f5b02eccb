#include "json/value.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "json/scan.h"

static uint32_t four_hex_digits(const char *at) {
    uint32_t code = 0;
    for (int i = 0; i < 4; i++)
        code = code << 4 | (uint32_t)hex_digit(at[i]);
    return code;
}

// Moves `at` past the escape that it points to.
static uint32_t take_escape(const char **at) {
    static const char LETTERS[] = "bfnrt", MEANINGS[] = "\b\f\n\r\t";
    char letter = (*at)[1];
    *at += 2;
    if (letter != 'u') {
        const char *known = strchr(LETTERS, letter);
        return (uint8_t)(known ? MEANINGS[known - LETTERS] : letter);
    }
    uint32_t code = four_hex_digits(*at);
    *at += 4;
    if (code < 0xd800 || code > 0xdfff) return code;
    uint32_t low = (*at)[0] == '\\' && (*at)[1] == 'u' ? four_hex_digits(*at + 2) : 0;
    if (code > 0xdbff || low < 0xdc00 || low > 0xdfff) return REPLACEMENT_CHARACTER;
    *at += 6;
    return utf16_pair(code, low);
}

void value_unescape(Value value, Buffer *out) {
    Text inside = value_inside(value);
    for (const char *at = inside.data, *end = text_end(inside); at < end;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        buffer_text(out, text_between(at, escape ? escape : end));
        if (!escape) break;
        at = escape;
        utf8_append(out, take_escape(&at));
    }
}

bool escaped_value_is(Value value, const char *string) {
    Text inside = value_inside(value);
    const char *at = inside.data, *end = text_end(inside);
    for (; at < end && *string; string++)
        if ((*at == '\\' ? take_escape(&at) : (uint8_t)*at++) != (uint8_t)*string) return false;
    return at == end && !*string;
}

bool value_to_int(Value value, int64_t *number) {
    return (value_is_number(value) || value.kind == VALUE_PLAIN) && text_to_int(value_inside(value), number);
}

bool value_to_real(Value value, double *number) {
    if (!value_is_number(value) && value.kind != VALUE_PLAIN) return false;
    // A host program's locale may have another decimal point. The C locale is built in, and costs no allocation.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return false;
    Text text = value_inside(value);
    char *end;
    *number = strtod_l(text.data, &end, plain);
    freelocale(plain);
    return text.length && end == text_end(text) && isfinite(*number);
}

bool parse_many_digits(Text digits, uint64_t *number) {
    enum { ALWAYS_FITS = 19 };
    if (digits.length > ALWAYS_FITS) return text_to_uint(digits, 10, number);
    size_t first = digits.length - 16;
    *number = parse_eight_digits(digits.data, first) * UINT64_C(10000000000000000) +
              parse_sixteen_digits(digits.data + first, 16);
    return true;
}

Cursor cursor_of_list(Value list) {
    return value_is_list(list) ? (Cursor){list.data + 1, list.data + list.length - 1} : (Cursor){0};
}

Cursor cursor_of_object(Value object) {
    return object.kind == VALUE_OBJECT ? (Cursor){object.data + 1, object.data + object.length - 1} : (Cursor){0};
}

bool cursor_item(Cursor *cursor, Value *item) {
    while (cursor->at != cursor->end && (is_space(*cursor->at) || *cursor->at == ',' || *cursor->at == ':'))
        cursor->at++;
    if (cursor->at == cursor->end) return false;
    Scanner scanner = scanner_make(false, false);
    scanner.end = cursor->end;
    cursor->at = scan_value(&scanner, cursor->at, item);
    return true;
}

bool cursor_member(Cursor *cursor, Value *key, Value *value) {
    return cursor_item(cursor, key) && cursor_item(cursor, value);
}

Value value_member(Value object, const char *key) {
    Value found = {0}, name, value;
    for (Cursor members = cursor_of_object(object); cursor_member(&members, &name, &value);)
        if (value_is(name, key)) found = value;
    return found;
}

bool value_to_uints(Value list, uint64_t *numbers, size_t count) {
    if (!value_is_list(list)) return false;
    const char *at = list.data + 1;
    for (size_t i = 0;; i++) {
        while (is_space(*at) || *at == ',')
            at++;
        if (i == count) return *at == ']';
        Value item = {at, .kind = VALUE_DIGITS};
        for (; is_digit(*at); at++)
            item.length++;
        // A fraction or an exponent is then taken for the next item, and fails.
        if (!item.length || !value_to_uint(item, &numbers[i])) return false;
    }
}

Value value_parse(Text text) {
    Scanner scanner = scanner_make(false, false);
    scanner.end = text_end(text);
    Value value;
    const char *after = scan_value(&scanner, scan_space(&scanner, text.data), &value);
    return after && scan_space(&scanner, after) == scanner.end ? value : (Value){0};
}
