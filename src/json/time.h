// The common forms of a time, for loops that cannot afford a call.
#pragma once

#include "json/value.h"

// Reads a number with up to 16 digits before its point and 3 after, and neither sign nor exponent. False for all else.
ALWAYS_INLINE bool quick_nanoseconds(Value microseconds, int64_t *time) {
    static const uint8_t SCALE_BY_POINT[8] = {[4] = 1, [5] = 10, [6] = 100};
    const char *text = microseconds.data;
    size_t length = microseconds.length;
    uint64_t size;
    if (microseconds.kind == VALUE_NUMBER) {
        // In its last eight bytes, only what is no digit gets bit 4; of those, only the point lacks bit 0.
        uint64_t tail = length > 8 ? load64(text + length - 8) ^ EACH_BYTE('0')
                                   : (load64(text) ^ EACH_BYTE('0')) << (64 - 8 * length);
        uint64_t others = tail >> 4 & EACH_BYTE(1), before = others - 1;
        if (UNLIKELY(!others || others & (before | tail))) return false;
        size_t point = (unsigned)__builtin_ctzll(others) / 8;
        size = join_digits((tail & before) << 8 | (tail & ~before << 8));
        if (length > 8) {
            if (UNLIKELY(length - 8 + point > 16 || *text == '-')) return false;
            size += parse_sixteen_digits(text, length - 8) * 10000000;
        }
        if (UNLIKELY(!SCALE_BY_POINT[point])) return false;
        size *= SCALE_BY_POINT[point];
    } else {
        if (UNLIKELY(microseconds.kind != VALUE_DIGITS || length > 16)) return false;
        size = parse_sixteen_digits(text, length) * 1000;
    }
    if (UNLIKELY(size > TIME_LIMIT)) return false;
    *time = (int64_t)size;
    return true;
}
