// Borrowed text with a length. Names from a trace may hold NULs, so they are never C strings.
#pragma once

#include "base/common.h"

typedef struct Text {
    const char *data;
    size_t length;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})
// The two arguments of "%.*s".
#define TEXT_ARGS(text) (int)(text).length, (text).data

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline Text text_between(const char *begin, const char *end) {
    return (Text){begin, (size_t)(end - begin)};
}

static inline const char *text_end(Text text) {
    return text.data + text.length;
}

static inline Text text_from(Text text, size_t offset) {
    return (Text){text.data + offset, text.length - offset};
}

static inline bool text_equal(Text a, Text b) {
    return a.length == b.length && (!a.length || !memcmp(a.data, b.data, a.length));
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

static inline bool text_starts(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && (!length || !memcmp(text.data, prefix, length));
}

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_letter(char c) {
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// The value of a hexadecimal digit, or -1.
static inline int hex_digit(char c) {
    if (is_digit(c)) return c - '0';
    return (unsigned char)((c | 0x20) - 'a') < 6 ? (c | 0x20) - 'a' + 10 : -1;
}

int text_compare(Text a, Text b);
bool text_ends(Text text, const char *suffix);
// The first place where `part` occurs, or NULL.
const char *text_find(Text text, const char *part);
// These two ignore the case of ASCII letters.
bool text_is_any_case(Text text, const char *string);
bool text_has_any_case(Text text, const char *part);
Text text_trim(Text text);
// Takes what precedes the next `separator` off `rest`. False once `rest` is used up.
bool text_split(Text *rest, char separator, Text *piece);
// Takes `prefix` off `rest`, if it is there.
bool text_skip(Text *rest, const char *prefix);
// Takes the digits that `rest` starts with.
Text text_take_digits(Text *rest, unsigned base);
// The whole of `text` as digits in `base`. False on any other character, or on overflow.
bool text_to_uint(Text text, unsigned base, uint64_t *value);
bool text_to_int(Text text, int64_t *value);
