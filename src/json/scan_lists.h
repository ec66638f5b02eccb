// Lists of digits, on vectors.
#pragma once

#include "json/scan.h"
#include "json/vectors.h"

typedef struct Bytes64 {
    Bytes32 low, high;
} Bytes64;

ALWAYS_INLINE Bytes64 load_bytes64(const char *at) {
    return (Bytes64){load32(at), load32(at + 32)};
}

ALWAYS_INLINE uint64_t where_equal(Bytes64 bytes, Bytes32 splat) {
    return mask_of(equal_to(bytes.low, splat)) | (uint64_t)mask_of(equal_to(bytes.high, splat)) << 32;
}

ALWAYS_INLINE uint64_t where_digits(Bytes64 bytes) {
    return mask_of(digits_in(bytes.low)) | (uint64_t)mask_of(digits_in(bytes.high)) << 32;
}

// Checks the whole grammar of the list, 64 bytes at a time, by what may follow what.
static NOINLINE const char *long_digit_list(const char *at) {
    bool is_nested = at[1] == '[';
    uint64_t last_separators = BIT(63), last_closes = 0, last_first_zeros = 0;
    for (at += 1 + is_nested;; at += 64) {
        Bytes64 bytes = load_bytes64(at);
        __builtin_prefetch(at + 1024);
        uint64_t digits = where_digits(bytes), commas = where_equal(bytes, SPLAT(','));
        uint64_t opens = where_equal(bytes, SPLAT('[')), closes = where_equal(bytes, SPLAT(']')),
                 separators = commas | opens;
        uint64_t after_separator = separators << 1 | last_separators >> 63;
        uint64_t after_close = closes << 1 | last_closes >> 63;
        uint64_t first_zeros = where_equal(bytes, SPLAT('0')) & after_separator;
        uint64_t faults = ~(digits | separators | closes) | (after_separator & ~(digits | opens)) |
                          (after_close & ~(commas | closes)) |
                          (opens ^ (closes << 2 | last_closes >> 62)) | // "[" and "]" come only as "],["
                          (digits & (first_zeros << 1 | last_first_zeros >> 63));
        uint64_t ends = is_nested ? closes & after_close : closes;
        if (faults | ends) return ends && !(faults & (ends ^ (ends - 1))) ? at + __builtin_ctzll(ends) + 1 : NULL;
        last_separators = separators;
        last_closes = closes;
        last_first_zeros = first_zeros;
    }
}

// The same for a list of lists as PyTorch writes the shapes of tensors, as in "[[2, 3], []]".
static NOINLINE const char *list_of_shapes(const char *at) {
    uint64_t last_opens = 0, last_closes = BIT(61), last_commas = 0, last_spaces = 0, last_first_zeros = 0;
    for (at++;; at += 64) {
        Bytes64 bytes = load_bytes64(at);
        uint64_t digits = where_digits(bytes), commas = where_equal(bytes, SPLAT(',')),
                 spaces = where_equal(bytes, SPLAT(' ')), opens = where_equal(bytes, SPLAT('[')),
                 closes = where_equal(bytes, SPLAT(']'));
        uint64_t after_open = opens << 1 | last_opens >> 63, after_close = closes << 1 | last_closes >> 63,
                 after_space = spaces << 1 | last_spaces >> 63;
        uint64_t first_zeros = where_equal(bytes, SPLAT('0')) & (after_open | after_space);
        uint64_t faults = ~(digits | commas | spaces | opens | closes) | (after_open & ~(digits | closes)) |
                          (after_close & ~(commas | closes)) | (after_space & ~(digits | opens)) |
                          (spaces ^ (commas << 1 | last_commas >> 63)) |
                          (opens ^ (closes << 3 | last_closes >> 61)) | // "[" and "]" come only as "], ["
                          (digits & (first_zeros << 1 | last_first_zeros >> 63));
        uint64_t ends = closes & after_close;
        if (faults | ends) return ends && !(faults & (ends ^ (ends - 1))) ? at + __builtin_ctzll(ends) + 1 : NULL;
        last_opens = opens;
        last_closes = closes;
        last_commas = commas;
        last_spaces = spaces;
        last_first_zeros = first_zeros;
    }
}

// Most lists are short and flat, like a block index. Some writers put a space after each comma.
ALWAYS_INLINE const char *digit_list(const char *at, ValueKind *kind) {
    Bytes32 bytes = load32(at + 1);
    uint32_t digits = mask_of(digits_in(bytes)), commas = mask_of(equal_to(bytes, SPLAT(',')));
    uint32_t spaces = mask_of(equal_to(bytes, SPLAT(' '))) & commas << 1;
    uint32_t stops = ~(digits | commas | spaces), starts = ((commas | spaces) << 1 | 1) & ~spaces;
    if (!stops || at[1 + __builtin_ctz(stops)] != ']') {
        const char *after = long_digit_list(at);
        if (after) *kind = VALUE_DIGIT_LIST;
        return after ? after : list_of_shapes(at);
    }
    uint32_t inside = stops ^ (stops - 1);
    uint32_t faults = (starts & ~digits) | (digits & (mask_of(equal_to(bytes, SPLAT('0'))) & starts) << 1);
    if (faults & inside) return NULL;
    if (!(spaces & inside)) *kind = VALUE_DIGIT_LIST;
    return at + first_bit(stops) + 2;
}

// An inner list has as many numbers as there are commas since the close of the one before.
static ListShape measure_list(Value list) {
    bool is_nested = list.data[1] == '[';
    ListShape shape = {0};
    size_t commas_before = 1, commas_at_close = 0;
    for (size_t at = 0, end = list.length - 1; at < end; at += 64) {
        Bytes64 bytes = load_bytes64(list.data + at);
        unsigned inside = (unsigned)MIN(end - at, (size_t)64);
        uint64_t commas = low_bits(where_equal(bytes, SPLAT(',')), inside);
        for (uint64_t closes = low_bits(where_equal(bytes, SPLAT(']')), inside); closes; closes &= closes - 1) {
            size_t commas_here = commas_before + (size_t)__builtin_popcountll(commas & (closes ^ (closes - 1)));
            list_shape_add(&shape, commas_here - commas_at_close);
            commas_at_close = commas_here;
        }
        commas_before += (size_t)__builtin_popcountll(commas);
    }
    return is_nested ? shape : (ListShape){.count = commas_before};
}
