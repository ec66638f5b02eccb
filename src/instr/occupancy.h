// How many blocks of a kernel fit on one multiprocessor, by the rules of CUDA's occupancy calculator.
#pragma once

#include "instr/instr.h"

typedef enum Limit { LIMIT_WARPS, LIMIT_REGISTERS, LIMIT_SHARED, LIMIT_BLOCKS, LIMITS } Limit;

typedef struct Occupancy {
    uint32_t blocks, warps;
    uint32_t most_warps; // 0: the architecture, or what the kernel needs, is not known
    Limit limit;
} Occupancy;

// It takes shared memory to have the largest share of the cache.
Occupancy kernel_occupancy(const Kernel *kernel, uint64_t warps_per_block);
