// UTF-16, as PowerShell's redirection writes it, turned into UTF-8.
#include <errno.h>
#include <iconv.h>

#include "base/utf8.h"
#include "io/stream.h"

enum { UNIT = 2, PAIR = 4 };

typedef struct Utf16Stream {
    Stream stream;
    iconv_t converter; // or NULL
    Buffer decoded;
    size_t given;
} Utf16Stream;

static void decode_more(Utf16Stream *utf16, ReadReport *report) {
    Stream *below = utf16->stream.below;
    Buffer *out = &utf16->decoded;
    Text units = stream_peek(below, PAIR, report);
    size_t left = units.length, room = 2 * units.length;
    if (left && buffer_reserve(out, room)) {
        char *from = (char *)units.data, *to = out->data;
        iconv(utf16->converter, &from, &left, &to, &room);
        out->length = (size_t)(to - out->data);
    }
    // With a whole pair in view or the input at its end, no progress means a unit that is wrong.
    if (left && left == units.length) {
        damage_note(&report->damage, DAMAGE_UTF16, AT_STORED_BYTE, below->offset);
        if (left >= UNIT) utf8_append(out, REPLACEMENT_CHARACTER);
        left -= MIN(left, (size_t)UNIT);
    }
    stream_skip(below, units.length - left);
    if (out->failed) fail_memory(&report->error);
}

static size_t read_next(Stream *stream, char *into, size_t size, ReadReport *report) {
    Utf16Stream *utf16 = (Utf16Stream *)stream;
    if (utf16->given == utf16->decoded.length) {
        utf16->given = utf16->decoded.length = 0;
        decode_more(utf16, report);
    }
    size = MIN(size, utf16->decoded.length - utf16->given);
    if (size) memcpy(into, utf16->decoded.data + utf16->given, size);
    utf16->given += size;
    return size;
}

static void release(Stream *stream) {
    buffer_free(&((Utf16Stream *)stream)->decoded);
    if (((Utf16Stream *)stream)->converter) iconv_close(((Utf16Stream *)stream)->converter);
}

Stream *utf16_stream_open(Stream *below, bool big_endian, ws_error *error) {
    Utf16Stream *utf16 =
        stream_new(sizeof *utf16, (Stream){.read = read_next, .release = release, .below = below}, error);
    if (!utf16) return NULL;
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1) {
        fail_system(error, errno, "cannot read UTF-16");
        stream_close(&utf16->stream);
        return NULL;
    }
    utf16->converter = converter;
    return &utf16->stream;
}
