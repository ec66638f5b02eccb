// gzip with any number of members. After corrupt data, reading goes on at the next member.
#include <isa-l/igzip_lib.h>

#include "io/stream.h"

#define MEMBER_START "\x1f\x8b\x08"
enum { LONGEST_USUAL_HEADER = 1024 };

typedef struct GzipStream {
    Stream stream;
    struct inflate_state inflater;
    bool in_member;
} GzipStream;

static bool begin_member(GzipStream *gzip, ReadReport *report) {
    Stream *below = gzip->stream.below;
    Text next;
    // Tapes and some copying tools pad with zeros.
    while ((next = stream_peek(below, LONGEST_USUAL_HEADER, report)).length && !next.data[0])
        stream_skip(below, 1);
    if (!next.length) return false;
    if (!text_starts(next, MEMBER_START)) {
        bool cut = next.length < strlen(MEMBER_START) && next.data[0] == MEMBER_START[0];
        damage_note(&report->damage, cut ? DAMAGE_COMPRESSION_CUT : DAMAGE_COMPRESSION_CORRUPT, AT_STORED_BYTE,
                    below->offset);
        if (!stream_seek_marker(below, TEXT(MEMBER_START), report)) return false;
    }
    isal_inflate_init(&gzip->inflater);
    gzip->inflater.crc_flag = ISAL_GZIP;
    return gzip->in_member = true;
}

static size_t read_next(Stream *stream, char *into, size_t size, ReadReport *report) {
    GzipStream *gzip = (GzipStream *)stream;
    struct inflate_state *inflater = &gzip->inflater;
    size_t done = 0;
    size--; // keeps room for a line feed
    while (done < size && (gzip->in_member || begin_member(gzip, report))) {
        Text packed = stream_peek(stream->below, 1, report);
        inflater->next_in = (uint8_t *)packed.data;
        inflater->avail_in = (uint32_t)packed.length;
        inflater->next_out = (uint8_t *)into + done;
        inflater->avail_out = (uint32_t)(size - done);
        int status = isal_inflate(inflater);
        size_t made = size - done - inflater->avail_out, used = packed.length - MIN(packed.length, inflater->avail_in);
        done += made;
        stream_skip(stream->below, used);
        if (status != ISAL_DECOMP_OK) {
            damage_note(&report->damage, DAMAGE_COMPRESSION_CORRUPT, AT_STORED_BYTE, stream->below->offset);
            if (!used && packed.length) stream_skip(stream->below, 1);
            stream_seek_marker(stream->below, TEXT(MEMBER_START), report);
            into[done++] = '\n'; // keeps a torn record apart from the next member's first
            gzip->in_member = false;
        } else if (inflater->block_state == ISAL_BLOCK_FINISH) {
            gzip->in_member = false;
        } else if (!packed.length && !made) {
            damage_note(&report->damage, DAMAGE_COMPRESSION_CUT, AT_STORED_BYTE, stream->below->offset);
            gzip->in_member = false;
        }
    }
    return done;
}

Stream *gzip_stream_open(Stream *below, ws_error *error) {
    return stream_new(sizeof(GzipStream), (Stream){.read = read_next, .below = below}, error);
}
