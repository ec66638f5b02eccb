// cmocka, and seeded randomness.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// cmocka needs the headers above to come first.
#include <cmocka.h>

#define RUN_TESTS(...)                                                                                                 \
    int main(void) {                                                                                                   \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }
#define TEST cmocka_unit_test
#define PICK(chance, array) ((array)[below(chance, sizeof(array) / sizeof *(array))])

typedef struct Chance {
    uint64_t state;
} Chance;

// SplitMix64.
static inline uint64_t random_bits(Chance *chance) {
    uint64_t bits = chance->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline size_t below(Chance *chance, size_t limit) {
    return limit ? random_bits(chance) % limit : 0;
}

// Changes, adds or drops one byte. `text` has room for one more. Returns the new length.
static inline size_t mutate(Chance *chance, char *text, size_t length) {
    static const char BYTES[] = "\"\"\\,,:[]{}0019-.e \n\t\x01\x80\xc3xt";
    size_t at = below(chance, length), how = below(chance, 3);
    if (how == 1) memmove(text + at + 1, text + at, length++ - at);
    if (how == 2 && length) memmove(text + at, text + at + 1, --length - at);
    if (how != 2) text[at] = BYTES[below(chance, sizeof BYTES - 1)];
    return length;
}
