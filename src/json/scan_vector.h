// scan_steps.h, on vectors.
#pragma once

#include "json/record.h"
#include "json/vectors.h"

ALWAYS_INLINE const char *plain_run(const char *at) {
    for (;; at += 32) {
        uint32_t stops = mask_of(specials_in(load32(at)));
        if (LIKELY(stops)) return at + first_bit(stops);
    }
}

// Most numbers are short, and a word answers in half the time that a vector takes.
ALWAYS_INLINE const char *digit_run(const char *at) {
    uint64_t others = non_digits_of(load64(at));
    if (LIKELY(others)) return at + first_bit(others) / 8;
    for (;; at += 32) {
        uint32_t stops = ~mask_of(digits_in(load32(at)));
        if (LIKELY(stops)) return at + first_bit(stops);
    }
}

ALWAYS_INLINE const char *quick_number(const char *at, ValueKind *kind) {
    uint64_t stops = ~(uint64_t)mask_of(digits_in(load32(at))), length = first_bit(stops);
    if (UNLIKELY(!length || (*at == '0' && length > 1))) return NULL;
    if (at[length] == '.') {
        uint64_t point = length;
        length = first_bit(stops & (stops - 1));
        if (UNLIKELY(length == point + 1)) return NULL;
        *kind = VALUE_NUMBER;
    }
    // Where the vector ends, a digit may follow.
    return LIKELY(at[length] == ',') || at[length] == '}' ? at + length : NULL;
}

ALWAYS_INLINE bool part_matches(const char *at, const Step *step, size_t part) {
    return all_within(load32(at + part * PART_BYTES), load32(step->parts[part].lowest),
                      load32(step->parts[part].spread));
}

#include "json/scan_steps.h"
