#include "io/stream.h"

#include <stdlib.h>

void *stream_new(size_t size, Stream head, ws_error *error) {
    Stream *stream = calloc(1, size);
    if (!stream) {
        stream_close(head.below);
        fail_memory(error);
        return NULL;
    }
    *stream = head;
    return stream;
}

void stream_close(Stream *stream) {
    for (Stream *below; stream; stream = below) {
        below = stream->below;
        if (stream->release) stream->release(stream);
        buffer_free(&stream->ahead);
        free(stream);
    }
}

size_t stream_read(Stream *stream, char *into, size_t size, ReadReport *report) {
    if (stream_has_peeked(stream) || size != READ_BYTES) {
        Text next = stream_peek(stream, 1, report);
        size = MIN(size, next.length);
        memcpy(into, next.data, size);
        stream_skip(stream, size);
        return size;
    }
    size = stream->read(stream, into, size, report);
    stream->offset += size;
    return size;
}

Text stream_peek(Stream *stream, size_t size, ReadReport *report) {
    Buffer *ahead = &stream->ahead;
    if (ahead->length - stream->taken < size) {
        buffer_drop_front(ahead, stream->taken);
        stream->taken = 0;
        for (size_t got = 1; got && ahead->length < size; ahead->length += got) {
            got = buffer_reserve(ahead, READ_BYTES)
                      ? stream->read(stream, ahead->data + ahead->length, READ_BYTES, report)
                      : 0;
        }
        if (!buffer_seal(ahead)) fail_memory(&report->error);
    }
    return text_from(buffer_view(ahead), stream->taken);
}

void stream_skip(Stream *stream, size_t size) {
    stream->taken += size;
    stream->offset += size;
}

bool stream_seek_marker(Stream *stream, Text marker, ReadReport *report) {
    for (;;) {
        Text next = stream_peek(stream, marker.length, report);
        if (next.length < marker.length) {
            stream_skip(stream, next.length);
            return false;
        }
        const char *found = memmem(next.data, next.length, marker.data, marker.length);
        stream_skip(stream, found ? (size_t)(found - next.data) : next.length - marker.length + 1);
        if (found) return true;
    }
}
