// What a record with addresses did to memory.
#pragma once

#include "instr/instr.h"

// Shared memory lies at the start of an aligned window of this size. Higher bits name the window, or the block within
// its cluster.
enum { SHARED_WINDOW = 1 << 24, MATRIX_ROWS = 8 };
// The system keeps this much of it for each block: from sm_90 on, at its start.
enum { RESERVED_SHARED_BYTES = 1024, FIRST_RESERVED_AT_START = 90 };

// Where a kernel's own shared memory lies, as far as its header tells.
typedef struct SharedBounds {
    uint32_t first, end;
} SharedBounds;

static inline SharedBounds kernel_shared_bounds(const Kernel *kernel) {
    enum { GRAIN = 16 }; // a wide load may take the padding after the last element
    SharedBounds bounds = {0, SHARED_WINDOW};
    if (!kernel) return bounds;
    bool is_early = kernel->architecture && kernel->architecture < FIRST_RESERVED_AT_START;
    if (kernel->architecture && !is_early && kernel->traits & CODE_SHARED_AT_1K) bounds.first = RESERVED_SHARED_BYTES;
    if (kernel->shared_bytes < 0 || kernel->shared_bytes >= SHARED_WINDOW) return bounds;
    bounds.end = ((uint32_t)kernel->shared_bytes + GRAIN - 1) / GRAIN * GRAIN;
    if (!is_early || kernel->traits & CODE_RESERVED_SHARED) bounds.end += RESERVED_SHARED_BYTES;
    return bounds;
}

typedef struct MemoryUse {
    Space space; // SPACE_NONE: it is no load, store or atomic
    Access access;
    unsigned width;
    uint32_t lanes; // whose addresses count
    bool is_matrix;
} MemoryUse;

static inline MemoryUse memory_use(const InstrTrace *trace, const InstrRecord *record) {
    const Sass *sass = record_sass(trace, record);
    const Addresses *addresses = record->addresses;
    MemoryUse use = sass ? (MemoryUse){sass->space, sass->access, sass->width, record->mask, sass->matrices != 0}
                         : (MemoryUse){addresses->space, addresses->access, addresses->width, record->mask};
    if (use.access == ACCESS_COPY && record->operand) use.space = SPACE_GLOBAL;
    if (use.space == SPACE_GLOBAL && addresses->tells_reading) use.lanes &= addresses->reading_lanes;
    if (sass && sass->matrices) use.lanes &= (uint32_t)(BIT(MATRIX_ROWS * sass->matrices) - 1);
    // No lane can have used a null pointer, so without a mask those are known to be idle.
    if (UNLIKELY(!record->has_mask) && (use.space == SPACE_GLOBAL || use.space == SPACE_GENERIC))
        for (unsigned lane = 0; lane < LANES; lane++)
            use.lanes &= ~((uint32_t)!addresses->of[lane] << lane);
    return use;
}
