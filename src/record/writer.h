// Appends records to a process's spool file. They are stored straight into a mapping of it, so however the process
// ends, each whole record is there, and no thread is needed to flush.
#pragma once

#include <limits.h>

#include "base/text.h"
#include "record/session.h"

// No descriptor is kept, since a program may close descriptors that it did not open.
typedef struct SpoolFile {
    SpoolSession *session;
    char path[PATH_MAX];
    uint64_t size;
    uint32_t number, streams;
    void *life_sign; // a mapping that holds a lock on the file, until the process ends or runs another program
    bool has_failed;
} SpoolFile;

// Begins zeroed.
typedef struct SpoolStream {
    SpoolChunk *chunk;
    uint32_t used, size;
    uint32_t number, thread;
    bool is_numbered;
} SpoolStream;

// Writes the first record, to `first`, which becomes stream 0.
void spool_file_begin(SpoolFile *file, SpoolStream *first, SpoolSession *session, const char *folder);
void spool_file_end(SpoolFile *file);
// Moves on to a chunk with room for `size` bytes. Calls for one file must not overlap. After one failure all fail.
bool spool_stream_renew(SpoolFile *file, SpoolStream *stream, size_t size);
// Counts a record that there was no room for.
void spool_stream_drop(SpoolFile *file, SpoolStream *stream);
void spool_stream_close(SpoolStream *stream);
// Adds zeros to the file at `offset`, creating it if need be, and maps them. NULL, with errno set.
void *spool_map_new(const char *path, uint64_t offset, size_t size, bool leaves_space);

static inline size_t spool_record_size(size_t field_bytes, Text text) {
    return field_bytes + (MIN(text.length, SPOOL_LONGEST_TEXT) + SPOOL_WORD - 1) / SPOOL_WORD * SPOOL_WORD;
}

static inline bool spool_stream_has_room(const SpoolStream *stream, size_t size) {
    return LIKELY(stream->size - stream->used >= size);
}

static inline void spool_stream_set_used(SpoolStream *stream, uint32_t used) {
    stream->used = used;
    atomic_store_explicit(&stream->chunk->used, used, memory_order_release);
}

// `fields` starts with a SpoolRecord, whose sizes need not be set. There must be room.
ALWAYS_INLINE void spool_stream_put(SpoolStream *stream, const void *fields, size_t field_bytes, Text text) {
    size_t size = spool_record_size(field_bytes, text);
    char *at = (char *)stream->chunk + stream->used;
    SpoolRecord *record = memcpy(at, fields, field_bytes);
    record->field_words = (uint8_t)(field_bytes / SPOOL_WORD);
    record->words = (uint16_t)(size / SPOOL_WORD);
    if (text.length) {
        memset(at + size - SPOOL_WORD, 0, SPOOL_WORD);
        memcpy(at + field_bytes, text.data, MIN(text.length, SPOOL_LONGEST_TEXT));
    }
    spool_stream_set_used(stream, stream->used + (uint32_t)size);
}

// All of the steps, for a caller that has the file to itself.
void spool_write(SpoolFile *file, SpoolStream *stream, const void *fields, size_t field_bytes, Text text);
