// Numbers as text, several digits at a time. Each function may write up to 8 bytes past the end that it returns.
#pragma once

#include "base/common.h"

#define PUT(at, literal) ((char *)memcpy(at, "" literal, sizeof(literal) - 1) + sizeof(literal) - 1)

enum { EIGHT_DIGITS = 100000000 };

// One decimal digit in each byte, the highest first. Each step halves all groups at once.
ALWAYS_INLINE uint64_t spread_decimal(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = fours * 10486 >> 20 & UINT64_C(0x7f0000007f);
    uint64_t twos = high | (fours - high * 100) << 16;
    high = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return high | (twos - high * 10) << 8;
}

// `characters` are `digits` as text. Leading zeroes are dropped.
ALWAYS_INLINE char *put_trimmed(char *at, uint64_t digits, uint64_t characters) {
    unsigned zeroes = (unsigned)__builtin_ctzll(digits | BIT(56)) / 8;
    characters >>= 8 * zeroes;
    memcpy(at, &characters, 8);
    return at + 8 - zeroes;
}

ALWAYS_INLINE char *put_eight(char *at, uint64_t value) {
    uint64_t characters = spread_decimal((uint32_t)value) | EACH_BYTE('0');
    return (char *)memcpy(at, &characters, 8) + 8;
}

ALWAYS_INLINE char *put_up_to_eight(char *at, uint64_t value) {
    uint64_t digits = spread_decimal((uint32_t)value);
    return put_trimmed(at, digits, digits | EACH_BYTE('0'));
}

ALWAYS_INLINE char *put_uint(char *at, uint64_t value) {
    if (value < 10) {
        *at = (char)('0' + value);
        return at + 1;
    }
    if (value < EIGHT_DIGITS) return put_up_to_eight(at, value);
    uint64_t high = value / EIGHT_DIGITS;
    if (high < 100) {
        at[0] = (char)('0' + high / 10);
        at += high >= 10;
        *at++ = (char)('0' + high % 10);
    } else if (high < EIGHT_DIGITS) {
        at = put_up_to_eight(at, high);
    } else {
        at = put_eight(put_up_to_eight(at, high / EIGHT_DIGITS), high % EIGHT_DIGITS);
    }
    return put_eight(at, value % EIGHT_DIGITS);
}

ALWAYS_INLINE char *put_hex(char *at, uint32_t value) {
    uint64_t digits = value;
    digits = (digits | digits << 16) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = __builtin_bswap64((digits | digits << 4) & EACH_BYTE(0x0f));
    uint64_t letters = (digits + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
    return put_trimmed(at, digits, digits + EACH_BYTE('0') + letters * ('a' - '0' - 10));
}
