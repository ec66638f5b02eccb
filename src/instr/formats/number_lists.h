// Lists of integers in JSON that the scanner has passed. They are most of a trace, so compact ones are read by words.
#pragma once

#include "json/value.h"

static inline const char *skip_blanks(const char *at) {
    while (is_space(*at))
        at++;
    return at;
}

// Any integer, with space around it. A negative one wraps. Returns the next byte that is not space, or NULL.
static NOINLINE __attribute__((unused)) const char *take_any_integer(const char *at, uint64_t *number) {
    at = skip_blanks(at);
    bool is_negative = *at == '-';
    Text digits = {at + is_negative, 0};
    while (is_digit(digits.data[digits.length]))
        digits.length++;
    if (!text_to_uint(digits, 10, number)) return NULL;
    if (is_negative) *number = 0 - *number;
    return skip_blanks(text_end(digits));
}

ALWAYS_INLINE const char *take_integer(const char *at, uint64_t *number) {
    static const uint32_t POWERS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    uint64_t stops = non_digits_of(load64(at));
    if (stops) {
        size_t length = (size_t)__builtin_ctzll(stops) / 8;
        if (UNLIKELY(!length)) return take_any_integer(at, number);
        *number = parse_eight_digits(at, length);
        return at + length;
    }
    stops = non_digits_of(load64(at + 8));
    if (UNLIKELY(!stops)) return take_any_integer(at, number);
    size_t more = (size_t)__builtin_ctzll(stops) / 8;
    *number = parse_eight_digits(at, 8);
    if (LIKELY(more)) *number = *number * POWERS[more] + parse_eight_digits(at + 8, more);
    return at + 8 + more;
}

// Reads the list that starts at `at` into `wide`, or else into every `step`-th word of `narrow`. Returns the byte
// after it; or NULL if it is no list of at most `most` integers.
ALWAYS_INLINE const char *take_integers(const char *at, uint64_t *wide, uint32_t *narrow, size_t step, size_t most,
                                        size_t *count) {
    *count = 0;
    if (*at != '[') return NULL;
    if (UNLIKELY(!is_digit(at[1])) && *skip_blanks(at + 1) == ']') return skip_blanks(at + 1) + 1;
    for (size_t i = 0; i < most; i++) {
        uint64_t number;
        at = take_integer(at + 1, &number);
        if (UNLIKELY(!at)) return NULL;
        if (wide)
            wide[i] = number;
        else if (narrow)
            narrow[i * step] = (uint32_t)number;
        if (LIKELY(*at == ',')) continue;
        at = skip_blanks(at);
        if (*at == ',') continue;
        *count = i + 1;
        return *at == ']' ? at + 1 : NULL;
    }
    return NULL;
}

// After the "[" of a list of lists, or after an inner list: where the next one starts, or NULL at the end.
static inline const char *next_inner_list(const char *at) {
    at = skip_blanks(at);
    return *at == ']' ? NULL : skip_blanks(at + (*at == ','));
}
