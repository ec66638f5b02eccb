// What a record holds besides its place. Readers parse only what an analysis wants. Lanes outside a record's mask hold
// junk.
#pragma once

#include "base/array.h"
#include "instr/sass.h"

enum { LANES = 32, MOST_WARPS = 32 }; // in a warp; in a block
enum { MOST_REGISTERS = 32, MOST_VALUE_WORDS = 4 };
#define ALL_LANES UINT32_MAX

enum {
    WANTS_ADDRESSES = 1,
    WANTS_MEMORY_VALUES = 2,
    WANTS_REGISTERS = 4,
    WANTS_SYNC = 8, // and the registers of barriers, stores and matrix descriptors, if not all are wanted
    WANTS_BLOCKS = 16,
    WANTS_LINES = 32,
    WANTS_SAVED_LINES = 64,  // but not at the price of disassembling a cubin that the user did not name
    WANTS_BULK_COPIES = 256, // which WANTS_SYNC includes
    WANTS_CODE = 512,        // a cubin will do in place of a trace
    WANTS_WARP_SYNCS = 128,  // a listing before the first NOP of a kernel is handed on; see instr_nop_meaning
};

typedef uint32_t LaneWords[LANES];

// As they were before the instruction ran, in the order of its operands.
typedef struct Registers {
    uint8_t count, uniform_count;
    bool has_numbers, has_uniform_numbers;
    uint8_t numbers[MOST_REGISTERS], uniform_numbers[MOST_REGISTERS];
    LaneWords values[]; // and then one word for each uniform register
} Registers;

typedef struct Addresses {
    uint64_t of[LANES];
    uint32_t remote_lanes;  // those that reach into another block of the cluster
    uint32_t shared_lanes;  // those whose generic address is in shared memory, if `tells_shared`
    uint32_t reading_lanes; // those of a copy that do not merely write zeros, if `tells_reading`
    bool tells_shared, tells_reading;
    uint8_t space, access, width; // as the record says; SPACE_NONE if it does not
    uint8_t words;
    LaneWords values[]; // `words` of them: what the memory held afterwards
} Addresses;

// The side of a bulk copy that is in this block's shared memory.
typedef struct BulkCopy {
    uint32_t address, bytes; // no bytes: there is no such side
    uint32_t mbarrier;       // or NONE
    bool is_write;
} BulkCopy;

typedef struct Sync {
    LaneWords objects;  // a barrier's id, or an mbarrier's address
    LaneWords operands; // thread count or 0, member mask, expected count, number of arrivals, or parity
    uint32_t bytes;     // that the lanes of an arrival expect or complete, together; NONE if the record does not say
    uint32_t passed;    // the lanes whose wait succeeded
    uint8_t role;       // ROLE_PLAIN if only the opcode can tell
} Sync;

// Where a batch keeps its details.
typedef ARRAY(uint64_t) DetailPool;

// Room at the end of the pool, which detail_keep then claims. NULL if memory is short.
static inline void *detail_room(DetailPool *pool, size_t bytes) {
    return ARRAY_RESERVE(*pool, pool->count + (bytes + 7) / 8) ? pool->items + pool->count : NULL;
}

static inline uint32_t detail_keep(DetailPool *pool, size_t bytes) {
    size_t place = pool->count;
    pool->count += (bytes + 7) / 8;
    return (uint32_t)place;
}

static inline const uint32_t *registers_uniform(const Registers *registers) {
    return (const uint32_t *)(registers->values + registers->count);
}

static inline size_t registers_size(const Registers *registers) {
    return sizeof *registers + registers->count * sizeof(LaneWords) + registers->uniform_count * sizeof(uint32_t);
}

static inline size_t addresses_size(const Addresses *addresses) {
    return sizeof *addresses + addresses->words * sizeof(LaneWords);
}

// `lanes` is not empty.
static inline unsigned first_lane(uint32_t lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

// Without an instruction for it, counting bits is a call.
static inline unsigned lane_count(uint32_t lanes) {
    return lanes == ALL_LANES ? LANES : (unsigned)__builtin_popcount(lanes);
}

#define FOR_EACH_LANE(lane, lanes)                                                                                     \
    for (uint32_t lane##_rest = (lanes), lane; lane##_rest && (lane = first_lane(lane##_rest), true);                  \
         lane##_rest &= lane##_rest - 1)
