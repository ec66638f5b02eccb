// Growing bytes. A failed allocation is remembered and later writes do nothing, so callers check `failed` once.
#pragma once

#include <stdarg.h>

#include "base/text.h"

// Readable bytes after the end of a buffer, which let a scanner load whole vectors without checking bounds.
enum { PADDING = 128 };

typedef struct Buffer {
    char *data;
    size_t length, capacity;
    bool failed;
} Buffer;

bool buffer_grow(Buffer *buffer, size_t extra);

// Makes room for `extra` more bytes.
static inline bool buffer_reserve(Buffer *buffer, size_t extra) {
    return LIKELY(buffer->capacity - buffer->length > extra) || buffer_grow(buffer, extra);
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t length) {
    if (!length || !buffer_reserve(buffer, length)) return;
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_char(Buffer *buffer, char c) {
    buffer_add(buffer, &c, 1);
}

static inline void buffer_text(Buffer *buffer, Text text) {
    buffer_add(buffer, text.data, text.length);
}

static inline void buffer_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, string, strlen(string));
}

static inline Text buffer_view(const Buffer *buffer) {
    return buffer->data ? (Text){buffer->data, buffer->length} : TEXT("");
}

void buffer_repeat(Buffer *buffer, const char *string, size_t times);
void buffer_uint(Buffer *buffer, uint64_t value);
void buffer_int(Buffer *buffer, int64_t value);
// "0x" and at least `digits` digits.
void buffer_hex(Buffer *buffer, uint64_t value, size_t digits);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
// Zeroes the padding, which makes the bytes a C string and ready to scan. False if any write has failed.
bool buffer_seal(Buffer *buffer);
void buffer_drop_front(Buffer *buffer, size_t length);
void buffer_free(Buffer *buffer);
