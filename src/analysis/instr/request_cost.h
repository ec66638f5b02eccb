// What one request of a warp costs in global or in shared memory, and the pattern of its addresses.
#pragma once

#include "instr/memory_use.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };

typedef struct RequestCost {
    uint32_t units, ideal; // sectors or wavefronts
    uint32_t bytes;        // distinct ones; of global memory only
    bool is_one_run;       // they have no gaps
} RequestCost;

// `use` has at least one lane.
RequestCost sector_cost(const uint64_t addresses[LANES], MemoryUse use);
RequestCost bank_cost(const uint64_t addresses[LANES], MemoryUse use);

typedef enum Pattern { PATTERN_STRIDED, PATTERN_MISALIGNED, PATTERN_PIECES, PATTERN_SCATTERED, PATTERNS } Pattern;

// Why a request cost more than the ideal. `stride` receives the usual distance from one lane to the next, or 0.
Pattern request_pattern(const uint64_t addresses[LANES], MemoryUse use, RequestCost cost, int64_t *stride);
