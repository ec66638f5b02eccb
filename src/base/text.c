#include "base/text.h"

int text_compare(Text a, Text b) {
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : COMPARE(a.length, b.length);
}

bool text_ends(Text text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && text_is(text_from(text, text.length - length), suffix);
}

const char *text_find(Text text, const char *part) {
    return text.length ? memmem(text.data, text.length, part, strlen(part)) : NULL;
}

static int lower(char c) {
    return is_letter(c) ? c | 0x20 : c;
}

static bool same_any_case(const char *a, const char *b, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i])) return false;
    return true;
}

bool text_is_any_case(Text text, const char *string) {
    return text.length == strlen(string) && same_any_case(text.data, string, text.length);
}

bool text_has_any_case(Text text, const char *part) {
    size_t length = strlen(part);
    for (size_t at = 0; at + length <= text.length; at++)
        if (!length || ((text.data[at] | 0x20) == (*part | 0x20) && same_any_case(text.data + at, part, length)))
            return true;
    return false;
}

Text text_trim(Text text) {
    while (text.length && is_space(text.data[0]))
        text = text_from(text, 1);
    while (text.length && is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

bool text_split(Text *rest, char separator, Text *piece) {
    if (!rest->data) return false;
    const char *stop = memchr(rest->data, separator, rest->length);
    *piece = stop ? text_between(rest->data, stop) : *rest;
    *rest = stop ? text_between(stop + 1, text_end(*rest)) : (Text){0};
    return true;
}

bool text_skip(Text *rest, const char *prefix) {
    if (!text_starts(*rest, prefix)) return false;
    *rest = text_from(*rest, strlen(prefix));
    return true;
}

Text text_take_digits(Text *rest, unsigned base) {
    Text digits = {rest->data, 0};
    while (digits.length < rest->length && (unsigned)hex_digit(digits.data[digits.length]) < base)
        digits.length++;
    *rest = text_from(*rest, digits.length);
    return digits;
}

bool text_to_uint(Text text, unsigned base, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)hex_digit(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    if (text.length) *value = sum;
    return text.length > 0;
}

bool text_to_int(Text text, int64_t *value) {
    bool negative = text_starts(text, "-");
    uint64_t size;
    if (!text.length || !text_to_uint(text_from(text, negative), 10, &size)) return false;
    if (size > (uint64_t)INT64_MAX + negative) return false;
    *value = (int64_t)(negative ? 0 - size : size);
    return true;
}
