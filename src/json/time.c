// Decimal microseconds to integer nanoseconds. A double holds 16 digits, and epoch times have 19.
#include "json/value.h"

enum { NS_DIGITS = 3, LARGEST_EXPONENT = 1000000 };

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static bool parse_exponent(Text text, int64_t *exponent) {
    if (!text.length) return true;
    if ((text.data[0] | 0x20) != 'e') return false;
    text = text_from(text, 1);
    if (!text_to_int(text_from(text, text_starts(text, "+")), exponent)) return false;
    *exponent = MAX(MIN(*exponent, LARGEST_EXPONENT), -LARGEST_EXPONENT);
    return true;
}

static unsigned digit_at(Text whole, Text fraction, size_t index) {
    if (index < whole.length) return (unsigned)(whole.data[index] - '0');
    index -= whole.length;
    return index < fraction.length ? (unsigned)(fraction.data[index] - '0') : 0;
}

// Any decimal form. Halves round away from zero.
static NOINLINE bool parse_any(Text text, int64_t *time) {
    bool negative = text_starts(text, "-");
    const char *end = text_end(text), *at = text.data + negative;
    Text whole = text_between(at, skip_digits(at, end)), fraction = {text_end(whole), 0};
    if (fraction.data < end && *fraction.data == '.')
        fraction = text_between(fraction.data + 1, skip_digits(fraction.data + 1, end));
    int64_t exponent = 0;
    if (!whole.length || !parse_exponent(text_between(text_end(fraction), end), &exponent)) return false;
    int64_t kept = (int64_t)whole.length + exponent + NS_DIGITS, written = (int64_t)(whole.length + fraction.length);
    uint64_t size = 0;
    for (int64_t i = 0; i < kept && (size || i < written); i++) {
        if (size > TIME_LIMIT / 10) return false;
        size = size * 10 + digit_at(whole, fraction, (size_t)i);
    }
    if (kept >= 0) size += digit_at(whole, fraction, (size_t)kept) >= 5;
    if (size > TIME_LIMIT) return false;
    *time = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

// How many of the next eight bytes are digits.
static size_t leading_digits(const char *at) {
    uint64_t others = non_digits_of(load64(at));
    return others ? (size_t)__builtin_ctzll(others) / 8 : 8;
}

bool value_to_nanoseconds(Value microseconds, int64_t *time) {
    static const uint32_t TEN_TO[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    if (!value_is_number(microseconds) && microseconds.kind != VALUE_PLAIN) return false;
    Text text = value_inside(microseconds);
    // Nearly every time has up to 16 digits, and up to 3 decimals.
    size_t first = leading_digits(text.data), second = first == 8 ? leading_digits(text.data + 8) : 0;
    size_t digits = first + second, decimals = text.data[digits] == '.' ? leading_digits(text.data + digits + 1) : 0;
    if (!first || decimals > NS_DIGITS || text.length != digits + (decimals ? decimals + 1 : 0))
        return parse_any(text, time);
    uint64_t size = parse_eight_digits(text.data, first);
    if (second) size = size * TEN_TO[second] + parse_eight_digits(text.data + 8, second);
    size *= 1000;
    if (decimals) size += (uint64_t)parse_eight_digits(text.data + digits + 1, decimals) * TEN_TO[NS_DIGITS - decimals];
    if (size > TIME_LIMIT) return false;
    *time = (int64_t)size;
    return true;
}
