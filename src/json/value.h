// A JSON value as a view of its own text, which a scanner has found well formed.
#pragma once

#include "base/buffer.h"

typedef enum ValueKind {
    VALUE_ABSENT,
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_DIGITS, // a number without sign, fraction or exponent, of any size
    VALUE_NUMBER, // any other
    VALUE_PLAIN,  // a string without escapes
    VALUE_ESCAPED,
    VALUE_LIST,
    VALUE_DIGIT_LIST, // a list known to be "[1,2]" or "[[1,2],[3]]": no spaces, nothing empty. It may be a VALUE_LIST
    VALUE_OBJECT,
} ValueKind;

typedef struct Value {
    const char *data; // quotes and brackets included; PADDING readable bytes follow
    uint32_t length;
    ValueKind kind;
} Value;

// Times are kept within 2^62 ns of zero, so that the sum or difference of two cannot overflow.
#define TIME_LIMIT ((INT64_C(1) << 62) - 1)

static inline Text value_source(Value value) {
    return (Text){value.data, value.length};
}

static inline bool value_is_string(Value value) {
    return value.kind == VALUE_PLAIN || value.kind == VALUE_ESCAPED;
}

static inline bool value_is_number(Value value) {
    return value.kind == VALUE_DIGITS || value.kind == VALUE_NUMBER;
}

static inline bool value_is_list(Value value) {
    return value.kind == VALUE_LIST || value.kind == VALUE_DIGIT_LIST;
}

static inline bool value_is_true(Value value) {
    return value.kind == VALUE_BOOLEAN && value.data[0] == 't';
}

// What stands between a string's quotes, escapes and all; of any other value, its text.
static inline Text value_inside(Value value) {
    return value_is_string(value) ? (Text){value.data + 1, value.length - 2} : value_source(value);
}

// Appends a string's characters. A lone surrogate becomes U+FFFD.
void value_unescape(Value value, Buffer *out);

// A string's characters, or any other value's text. Uses `scratch`, from its start, only if there are escapes.
static inline Text value_text(Value value, Buffer *scratch) {
    if (LIKELY(value.kind != VALUE_ESCAPED)) return value_inside(value);
    scratch->length = 0;
    value_unescape(value, scratch);
    buffer_seal(scratch);
    return buffer_view(scratch);
}

bool escaped_value_is(Value value, const char *string);

// Whether `value` is this string, which must be ASCII.
static inline bool value_is(Value value, const char *string) {
    if (LIKELY(value.kind == VALUE_PLAIN)) return text_is(value_inside(value), string);
    return value.kind == VALUE_ESCAPED && escaped_value_is(value, string);
}

// Sets the top bit of the first byte that is not a digit, and perhaps of later ones.
static inline uint64_t non_digits_of(uint64_t word) {
    return ((word - EACH_BYTE('0')) | (word + EACH_BYTE(0x7f - '9'))) & EACH_BYTE(0x80);
}

// The value of eight digits, of which the first is the lowest byte. Zero bytes count as zeros.
ALWAYS_INLINE uint32_t join_digits(uint64_t word) {
    word = (word & EACH_BYTE(0x0f)) * (10 << 8 | 1) >> 8;
    word = (word & UINT64_C(0x00ff00ff00ff00ff)) * (100 << 16 | 1) >> 16;
    return (uint32_t)((word & UINT64_C(0x0000ffff0000ffff)) * (UINT64_C(10000) << 32 | 1) >> 32);
}

// The value of 1 to 8 digits, without a branch.
ALWAYS_INLINE uint32_t parse_eight_digits(const char *digits, size_t count) {
    return join_digits(load64(digits) << (64 - 8 * count));
}

ALWAYS_INLINE uint64_t parse_sixteen_digits(const char *digits, size_t count) {
    if (count <= 8) return parse_eight_digits(digits, count);
    return parse_eight_digits(digits, count - 8) * UINT64_C(100000000) + join_digits(load64(digits + count - 8));
}

// Of more than 16. False if it does not fit.
bool parse_many_digits(Text digits, uint64_t *number);

// The value of 1 to 8 hexadecimal digits, without a branch. False if they are not all that.
ALWAYS_INLINE bool parse_eight_hex_digits(const char *digits, size_t count, uint64_t *number) {
    size_t unused_bits = 64 - 8 * count;
    uint64_t word = load64(digits) << unused_bits, folded = word | EACH_BYTE(0x20);
    // Adding moves each range to where it sets a byte's top bit.
    uint64_t decimals = (word + EACH_BYTE(0x80 - '0')) & ~(word + EACH_BYTE(0x7f - '9'));
    uint64_t letters = (folded + EACH_BYTE(0x80 - 'a')) & ~(folded + EACH_BYTE(0x7f - 'f')) & EACH_BYTE(0x80);
    if ((~(decimals | letters) | word) & EACH_BYTE(0x80) << unused_bits) return false;
    word = (word & EACH_BYTE(0x0f)) + (letters >> 7) * 9;
    word = (word << 4 | word >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word << 8 | word >> 16) & UINT64_C(0x0000ffff0000ffff);
    *number = (uint32_t)(word << 16 | word >> 32);
    return true;
}

// These are false for a value of another kind, and for one that does not fit.
ALWAYS_INLINE bool value_to_uint(Value value, uint64_t *number) {
    if (value.kind != VALUE_DIGITS) return false;
    if (UNLIKELY(value.length > 16)) return parse_many_digits(value_source(value), number);
    *number = parse_sixteen_digits(value.data, value.length);
    return true;
}

// An unsigned integer, or a string such as "0x1f".
ALWAYS_INLINE bool value_to_address(Value value, uint64_t *address) {
    if (value.kind != VALUE_PLAIN) return value_to_uint(value, address);
    if (value.data[1] != '0' || value.data[2] != 'x') return false;
    Text digits = text_from(value_inside(value), 2);
    return LIKELY(digits.length - 1 < 8) ? parse_eight_hex_digits(digits.data, digits.length, address)
                                         : text_to_uint(digits, 16, address);
}

// An integer, quoted or not.
bool value_to_int(Value value, int64_t *number);
// A finite number, quoted or not.
bool value_to_real(Value value, double *number);
// A number of microseconds, quoted or not, to the nearest nanosecond. No double is involved.
bool value_to_nanoseconds(Value microseconds, int64_t *time);

// Walks a list's items or an object's members.
typedef struct Cursor {
    const char *at, *end;
} Cursor;

// A cursor over nothing, unless the value is of the right kind.
Cursor cursor_of_list(Value list);
Cursor cursor_of_object(Value object);
bool cursor_item(Cursor *cursor, Value *item);
bool cursor_member(Cursor *cursor, Value *key, Value *value);
// The last member called `key`, or an absent value.
Value value_member(Value object, const char *key);
// A list of exactly `count` unsigned integers.
bool value_to_uints(Value list, uint64_t *numbers, size_t count);
// Sealed text as a value. Absent unless it is exactly one, with nothing but space around it.
Value value_parse(Text text);
