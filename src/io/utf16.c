// UTF-16, as PowerShell's redirection writes it, turned into UTF-8.
#include "base/utf8.h"
#include "io/stream.h"

typedef struct Utf16Stream {
    Stream stream;
    bool big_endian;
    Buffer decoded;
    size_t given;
} Utf16Stream;

static uint32_t unit_at(const Utf16Stream *utf16, const char *at) {
    return (uint32_t)(uint8_t)at[!utf16->big_endian] << 8 | (uint8_t)at[utf16->big_endian];
}

static void decode_more(Utf16Stream *utf16, ReadReport *report) {
    enum { PAIR = 4 };
    Stream *below = utf16->stream.below;
    Text units = stream_peek(below, PAIR, report);
    size_t at = 0;
    // Only at the end of the input may a unit be decoded without the next one in view.
    while (at + (units.length < PAIR ? 2 : PAIR) <= units.length) {
        uint32_t code = unit_at(utf16, units.data + at);
        at += 2;
        uint32_t next = at + 2 <= units.length ? unit_at(utf16, units.data + at) : 0;
        if (code >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            code = utf16_pair(code, next);
            at += 2;
        } else if (code >> 11 == 0xd800 >> 11) {
            damage_note(&report->damage, DAMAGE_UTF16, AT_STORED_BYTE, below->offset + at - 2);
            code = REPLACEMENT_CHARACTER;
        }
        utf8_append(&utf16->decoded, code);
    }
    if (units.length == 1) damage_note(&report->damage, DAMAGE_UTF16, AT_STORED_BYTE, below->offset + at++);
    stream_skip(below, at);
    if (utf16->decoded.failed) fail_memory(&report->error);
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
}

Stream *utf16_stream_open(Stream *below, bool big_endian, ws_error *error) {
    Utf16Stream *utf16 =
        stream_new(sizeof *utf16, (Stream){.read = read_next, .release = release, .below = below}, error);
    if (!utf16) return NULL;
    utf16->big_endian = big_endian;
    return &utf16->stream;
}
