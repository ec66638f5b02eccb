// Byte classes as bit masks. Only for files that are compiled for AVX2.
#pragma once

#include <immintrin.h>

#include "base/common.h"

typedef struct Bytes64 {
    __m256i low, high;
} Bytes64;

ALWAYS_INLINE __m256i load32(const char *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

ALWAYS_INLINE Bytes64 load_bytes64(const char *at) {
    return (Bytes64){load32(at), load32(at + 32)};
}

ALWAYS_INLINE uint32_t mask_of(__m256i flags) {
    return (uint32_t)_mm256_movemask_epi8(flags);
}

// gcc rebuilds a constant vector at each use, in three instructions. One that it cannot see into is a memory operand.
#define SPLAT(byte)                                                                                                    \
    (*hidden(({                                                                                                        \
        static const __m256i lanes = {(long long)EACH_BYTE(byte), (long long)EACH_BYTE(byte),                          \
                                      (long long)EACH_BYTE(byte), (long long)EACH_BYTE(byte)};                         \
        &lanes;                                                                                                        \
    })))

ALWAYS_INLINE const __m256i *hidden(const __m256i *constant) {
    __asm__("" : "+r"(constant));
    return constant;
}

ALWAYS_INLINE __m256i equal_to(__m256i bytes, __m256i splat) {
    return _mm256_cmpeq_epi8(bytes, splat);
}

// Moves '9' to the top of the signed range, where one comparison finds all ten digits.
ALWAYS_INLINE __m256i digits_in(__m256i bytes) {
    return _mm256_cmpgt_epi8(_mm256_add_epi8(bytes, SPLAT(127 - '9')), SPLAT(127 - 10));
}

ALWAYS_INLINE uint64_t where_equal(Bytes64 bytes, __m256i splat) {
    return mask_of(equal_to(bytes.low, splat)) | (uint64_t)mask_of(equal_to(bytes.high, splat)) << 32;
}

ALWAYS_INLINE uint64_t where_digits(Bytes64 bytes) {
    return mask_of(digits_in(bytes.low)) | (uint64_t)mask_of(digits_in(bytes.high)) << 32;
}
