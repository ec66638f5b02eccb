// The ring through which warps send records to the host. nvcc and the C compiler both read this file.
//
// A warp reserves bytes by adding to a counter in device memory, waits until they are free, fills them, and stores the
// record's stamp last. The host takes records in the order reserved and zeroes what it has read. So a record is visible
// as soon as it is whole, whatever its warp does next, and lanes that wrote nothing read as 0.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define RING_INLINE static __host__ __device__ __forceinline__
#else
#define RING_INLINE static inline
#endif

enum {
    WARP_LANES = 32,
    RING_UNIT = 32, // records start at, and are, a multiple of this
    MOST_REGISTERS = 16,
    MOST_VALUE_WORDS = 4,
    MOST_TMA_BYTES = 128,
    LANE_WORDS_BYTES = 4 * WARP_LANES,
    LANE_ADDRESSES_BYTES = 8 * WARP_LANES,
    LARGEST_RECORD = RING_UNIT + MOST_REGISTERS * (LANE_WORDS_BYTES + 4),
    SMALLEST_RING = 4096,
    // Host memory holds the count of freed bytes, and after it the records. One that starts near the end of the ring
    // runs on into spare room, so that no record is split.
    RING_RECORDS_OFFSET = 256,
    RING_OVERHEAD = RING_RECORDS_OFFSET + LARGEST_RECORD,
};

// In device memory, where atomics are fast and need nothing of the bus.
typedef struct Ring {
    uint64_t reserved;
    uint64_t known_freed; // a recent copy of the host's count, which saves most reads across the bus
    uint64_t capacity;    // a power of two
    uint64_t host_memory; // its address as the device sees it
} Ring;

typedef struct RingRecord {
    uint64_t stamp;
    uint32_t launch; // the low half of its id
    uint32_t site;
    uint32_t mask;
    uint32_t warp;
    uint32_t cta_x;
    uint16_t cta_y, cta_z;
} RingRecord;

// What follows a RingRecord, by probe. That of warpsight_registers is 32 words for each register, and then one for
// each uniform register.
typedef struct LanePayload {
    uint64_t addresses[WARP_LANES];
    uint32_t words[MOST_VALUE_WORDS][WARP_LANES]; // only as many as the probe was given
} LanePayload;

typedef struct ClusterPayload {
    uint64_t addresses[WARP_LANES];
    uint32_t targets[WARP_LANES]; // one more than the rank of the block whose shared memory this is, or 0
    uint32_t issuer, unused[7];
} ClusterPayload;

typedef struct TmaPayload {
    uint32_t size, unused[7];
    uint8_t handle[MOST_TMA_BYTES];
} TmaPayload;

RING_INLINE uint32_t registers_record_bytes(uint32_t registers, uint32_t uniforms) {
    return RING_UNIT + registers * LANE_WORDS_BYTES + (uniforms * 4 + RING_UNIT - 1) / RING_UNIT * RING_UNIT;
}

RING_INLINE uint32_t lanes_record_bytes(uint32_t words) {
    return RING_UNIT + LANE_ADDRESSES_BYTES + words * LANE_WORDS_BYTES;
}

// It names the record's place and size, so that neither zeroes nor another record's contents pass for one.
RING_INLINE uint64_t ring_stamp(uint64_t position, uint32_t bytes) {
    return (position << 8 | bytes) ^ UINT64_C(0xa7c3000000000000);
}
