// The host's end of the ring. It makes no CUDA call.
#pragma once

#include "base/common.h"
#include "ring.h"

// Begins zeroed but for the first two fields, as does the memory.
typedef struct RingReader {
    char *memory;
    uint64_t capacity;
    uint64_t position; // of the next record
    uint64_t freed;
} RingReader;

static inline char *ring_at(const RingReader *reader, uint64_t position) {
    return reader->memory + RING_RECORDS_OFFSET + (position & (reader->capacity - 1));
}

// The size of the whole record at `position`, or 0 if there is none yet.
static inline uint32_t ring_record_bytes(const RingReader *reader, uint64_t position) {
    const uint64_t *stamp = (const uint64_t *)ring_at(reader, position);
    uint64_t bytes = __atomic_load_n(stamp, __ATOMIC_ACQUIRE) ^ ring_stamp(position, 0);
    return bytes <= LARGEST_RECORD && bytes % RING_UNIT == 0 ? (uint32_t)bytes : 0;
}

// Hands what has been read back to the warps.
void ring_free_read(RingReader *reader);
// After a fault, which stops warps halfway through records: moves to the next whole one. False if there is none.
bool ring_skip_torn(RingReader *reader);
