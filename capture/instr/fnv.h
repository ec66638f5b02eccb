// 64-bit FNV-1a, with which CUTracer names kernels and call stacks.
#pragma once

#include "base/text.h"

#define FNV_START UINT64_C(14695981039346656037)

static inline uint64_t fnv_step(uint64_t hash, uint64_t value) {
    return (hash ^ value) * UINT64_C(1099511628211);
}

static inline uint64_t fnv_text(uint64_t hash, Text text) {
    for (size_t i = 0; i < text.length; i++)
        hash = fnv_step(hash, (uint8_t)text.data[i]);
    return hash;
}
