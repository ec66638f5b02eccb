#include "ring_reader.h"

void ring_free_read(RingReader *reader) {
    while (reader->freed < reader->position) {
        char *start = ring_at(reader, reader->freed);
        uint64_t bytes = reader->position - reader->freed;
        uint64_t to_end = reader->capacity - (reader->freed & (reader->capacity - 1));
        memset(start, 0, bytes < to_end ? bytes : to_end + LARGEST_RECORD);
        reader->freed += MIN(bytes, to_end);
    }
    __atomic_store_n((uint64_t *)reader->memory, reader->freed, __ATOMIC_RELEASE);
}

bool ring_skip_torn(RingReader *reader) {
    for (uint64_t position = reader->position; position < reader->freed + reader->capacity; position += RING_UNIT) {
        if (!ring_record_bytes(reader, position)) continue;
        reader->position = position;
        return true;
    }
    return false;
}
