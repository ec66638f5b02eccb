// The scanner for any processor, and the reference that the vector version is tested against.
#include "json/record.h"

// Sets the top bit of the first byte below `limit`, and perhaps of later ones.
ALWAYS_INLINE uint64_t bytes_below(uint64_t word, uint8_t limit) {
    return (word - EACH_BYTE(limit)) & ~word;
}

ALWAYS_INLINE const char *plain_run(const char *at) {
    for (;; at += 8) {
        uint64_t word = load64(at);
        uint64_t stops = word | bytes_below(word, 0x20) | bytes_below(word ^ EACH_BYTE('"'), 1) |
                         bytes_below(word ^ EACH_BYTE('\\'), 1);
        if (stops & EACH_BYTE(0x80)) return at + __builtin_ctzll(stops & EACH_BYTE(0x80)) / 8;
    }
}

ALWAYS_INLINE const char *digit_run(const char *at) {
    while (is_digit(*at))
        at++;
    return at;
}

// Without leaps, each byte of a step is either exact or not in use.
ALWAYS_INLINE bool part_matches(const char *at, const Step *step, size_t part) {
    uint64_t differing = 0;
    for (size_t i = 0; i < PART_BYTES; i += 8)
        differing |= (load64(at + part * PART_BYTES + i) ^ load64(step->parts[part].lowest + i)) &
                     ~load64(step->parts[part].spread + i);
    return !differing;
}

// Without vectors, this shortcut and the next would be no faster than the general way.
ALWAYS_INLINE const char *quick_number(const char *at, const ValueKind *kind) {
    (void)at;
    (void)kind;
    return NULL;
}

ALWAYS_INLINE const char *digit_list(const char *at, const ValueKind *kind) {
    (void)at;
    (void)kind;
    return NULL;
}

static ListShape measure_list(Value list) {
    bool is_nested = list.data[1] == '[';
    ListShape shape = {0};
    size_t numbers = 0;
    for (size_t at = 1; at < list.length - is_nested; at++) {
        numbers += !is_digit(list.data[at]) && is_digit(list.data[at - 1]);
        if (list.data[at] != ']' || !is_nested) continue;
        list_shape_add(&shape, numbers);
        numbers = 0;
    }
    return is_nested ? shape : (ListShape){.count = numbers};
}

#define SCAN_CODE SCAN_PORTABLE
#include "json/scan_core.h"
