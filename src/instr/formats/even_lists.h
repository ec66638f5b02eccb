// The 32 numbers of a warp mostly have equally many digits. Then each one's place is known beforehand, and the
// processor need not wait for the end of one to start on the next.
#pragma once

#include "instr/details.h"
#include "instr/formats/number_lists.h"

#ifdef __x86_64__
#include <emmintrin.h>

enum { MOST_EVEN_DIGITS = 16 };

// Takes the 16 bytes before `end`, of which `wanted` keeps the number's. `largest` gathers the digits, to be checked
// later.
ALWAYS_INLINE uint64_t number_before(const char *end, __m128i wanted, __m128i *largest) {
    __m128i text = _mm_loadu_si128((const __m128i *)(const void *)(end - MOST_EVEN_DIGITS));
    __m128i digits = _mm_and_si128(_mm_sub_epi8(text, _mm_set1_epi8('0')), wanted);
    *largest = _mm_max_epu8(*largest, digits);
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    uint64_t eights =
        (uint64_t)_mm_cvtsi128_si64(_mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    return (uint32_t)eights * UINT64_C(100000000) + (eights >> 32);
}

ALWAYS_INLINE void put_lane(uint64_t *wide, uint32_t *narrow, unsigned lane, uint64_t number) {
    if (wide) wide[lane] = number;
    if (narrow) narrow[lane] = (uint32_t)number;
}

// Reads 32 numbers with `gap` between them from `at` on, into `wide` or else `narrow`. Returns the "]" after the last;
// or NULL if they are written in another way, or do not end before `end`.
ALWAYS_INLINE const char *take_even_lanes(const char *at, const char *end, Text gap, uint64_t *wide, uint32_t *narrow) {
    static const uint8_t WINDOW[2 * MOST_EVEN_DIGITS] = {
        [MOST_EVEN_DIGITS] = 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t first;
    const char *stop = is_digit(*at) ? take_integer(at, &first) : NULL;
    size_t digits = stop ? (size_t)(stop - at) : 0, step = digits + gap.length, length = LANES * step - gap.length;
    if (!digits || digits > MOST_EVEN_DIGITS || length >= (size_t)(end - at) || at[length] != ']' ||
        memcmp(stop, gap.data, gap.length) != 0)
        return NULL;
    if (load64(at) == load64(at + step) && !memcmp(at, at + step, length - step)) {
        for (unsigned lane = 0; lane < LANES; lane++)
            put_lane(wide, narrow, lane, first);
        return at + length;
    }
    __m128i wanted = _mm_loadu_si128((const __m128i *)(const void *)(WINDOW + digits)), largest = _mm_setzero_si128();
    put_lane(wide, narrow, 0, first);
    for (unsigned lane = 1; lane < LANES; lane++) {
        uint64_t number;
        if (memcmp(stop, gap.data, gap.length) != 0) return NULL;
        stop += step;
        if (stop - at >= MOST_EVEN_DIGITS) // nothing before the list may be read
            number = number_before(stop, wanted, &largest);
        else if (!is_digit(*(stop - digits)) || take_integer(stop - digits, &number) != stop)
            return NULL;
        put_lane(wide, narrow, lane, number);
    }
    return _mm_movemask_epi8(_mm_adds_epu8(largest, _mm_set1_epi8(128 - 10))) ? NULL : stop;
}
#else
ALWAYS_INLINE const char *take_even_lanes(const char *at, const char *end, Text gap, uint64_t *wide, uint32_t *narrow) {
    (void)at, (void)end, (void)gap, (void)wide, (void)narrow;
    return NULL;
}
#endif
