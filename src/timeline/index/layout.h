// What the writer and the reader of an index share. Every later release must read what this one writes.
//
//     head, parts ... | a checksum for each block of all that | directory | foot
#pragma once

#include "base/arena.h"
#include "timeline/index/index.h"

#define INDEX_MAGIC "\x89WSI\r\n\x1a\n"

enum { INDEX_VERSION = 1, INDEX_BLOCK = 64 << 10, INDEX_ALIGNMENT = 64, MOST_PARTS = 64 };

typedef struct IndexHead {
    char magic[8];
    uint64_t version;
} IndexHead;

typedef struct IndexFoot {
    uint64_t body_size, directory_size;
    uint64_t checksum; // of all between the body and itself
} IndexFoot;

// Where a part lies. These are in the order of PARTS_OF_TIMELINE.
typedef struct Extent {
    uint64_t offset, size;
} Extent;

static inline uint64_t blocks_in(uint64_t bytes) {
    return (bytes + INDEX_BLOCK - 1) / INDEX_BLOCK;
}

// The directory is JSON: the timeline's facts and damage, each part's extent and rows, and the origin.
void directory_write(Buffer *out, const Timeline *timeline, const Extent *extents, Text origin);
// Sets the facts, the damage and each table's count. `arena` keeps what the damage points to.
bool directory_read(Value directory, Timeline *timeline, Extent *extents, Arena *arena) MUST_CHECK;
