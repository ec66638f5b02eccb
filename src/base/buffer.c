#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

bool buffer_grow(Buffer *buffer, size_t extra) {
    char *grown = NULL;
    // Doubling a large buffer would meet a cap on memory long before its content does.
    size_t step = buffer->capacity < 64 << 20 ? buffer->capacity : buffer->capacity / 4,
           capacity = MAX(buffer->length + extra + 1, buffer->capacity + step);
    if (!buffer->failed && extra < SIZE_MAX / 4) grown = realloc(buffer->data, capacity + PADDING);
    if (!grown) {
        buffer->failed = true;
        return false;
    }
    buffer->data = grown;
    buffer->capacity = capacity;
    return true;
}

void buffer_repeat(Buffer *buffer, const char *string, size_t times) {
    size_t length = strlen(string);
    while (times--)
        buffer_add(buffer, string, length);
}

void buffer_uint(Buffer *buffer, uint64_t value) {
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while (value /= 10);
    buffer_add(buffer, digits + at, sizeof digits - at);
}

void buffer_int(Buffer *buffer, int64_t value) {
    if (value < 0) buffer_char(buffer, '-');
    buffer_uint(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_hex(Buffer *buffer, uint64_t value, size_t digits) {
    char text[18];
    size_t at = sizeof text;
    for (; at > 2 && (value || sizeof text - at < digits); value >>= 4)
        text[--at] = "0123456789abcdef"[value & 15];
    text[--at] = 'x';
    text[--at] = '0';
    buffer_add(buffer, text + at, sizeof text - at);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length <= 0 || !buffer_reserve(buffer, (size_t)length)) return;
    vsnprintf(buffer->data + buffer->length, (size_t)length + 1, format, args);
    buffer->length += (size_t)length;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vformat(buffer, format, args);
    va_end(args);
}

bool buffer_seal(Buffer *buffer) {
    if (!buffer_reserve(buffer, 0)) return false;
    memset(buffer->data + buffer->length, 0, PADDING);
    return !buffer->failed;
}

void buffer_drop_front(Buffer *buffer, size_t length) {
    if (!length) return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
