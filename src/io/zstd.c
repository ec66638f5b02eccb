#include "io/zstd.h"

#include <zstd.h>
#include <zstd_errors.h>

#define FRAME_START "\x28\xb5\x2f\xfd"
enum {
    MOST_BLOCKS = 32, // of 128 KiB each: bounds the text of one batch of frames
    BLOCK_HEADER = 3,
    CHECKSUM = 4,
    LONGEST_FRAME_HEADER = 18,
    USUAL_RATIO = 16,
    LARGEST_WINDOW_LOG = 31, // what `zstd --long=31` writes
};

typedef struct ZstdStream {
    Stream stream;
    ZstdDecoder *decoder;
    bool in_frame;
    size_t wanted; // input that the decoder asked for
} ZstdStream;

bool is_zstd(Text start) {
    if (start.length < 4) return false;
    bool skippable = (start.data[0] & 0xf0) == 0x50 && !memcmp(start.data + 1, "\x2a\x4d\x18", 3);
    return skippable || text_starts(start, FRAME_START);
}

static ZstdDecoder *new_decoder(void) {
    ZstdDecoder *decoder = ZSTD_createDCtx();
    if (decoder) ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    return decoder;
}

void zstd_decoder_free(ZstdDecoder *decoder) {
    ZSTD_freeDCtx(decoder);
}

static void note_failure(size_t code, uint64_t offset, ReadReport *report) {
    if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation) fail_memory(&report->error);
    if (ZSTD_getErrorCode(code) == ZSTD_error_dictionary_wrong && offset <= LONGEST_FRAME_HEADER)
        error_set(&report->error, WS_ERROR_FORMAT,
                  "this needs its zstd dictionary; pipe it through `zstd -dc -D DICTIONARY` and read `-`");
    damage_note(&report->damage, DAMAGE_COMPRESSION_CORRUPT, AT_STORED_BYTE, offset);
}

// An error discards whatever the same call had decoded. The decoder asks for a block and the next one's header, and
// gets them one at a time.
static size_t one_block_of(size_t wanted) {
    return wanted > BLOCK_HEADER ? wanted - BLOCK_HEADER : wanted;
}

// Stops at the end of a frame, where the caller may prefer to take the next ones whole.
static size_t read_next(Stream *stream, char *into, size_t size, ReadReport *report) {
    ZstdStream *zstd = (ZstdStream *)stream;
    ZSTD_outBuffer out = {into, size - 1, 0}; // keeps room for a line feed
    while (out.pos < out.size && (zstd->in_frame || !out.pos) && report->error.status == WS_OK) {
        Text packed = stream_peek(stream->below, 1, report);
        if (!packed.length && !zstd->in_frame) break;
        ZSTD_inBuffer in = {packed.data, MIN(packed.length, zstd->in_frame ? one_block_of(zstd->wanted) : 1), 0};
        size_t before = out.pos, result = ZSTD_decompressStream(zstd->decoder, &out, &in);
        stream_skip(stream->below, in.pos);
        bool failed = ZSTD_isError(result), cut = !failed && result && !packed.length && out.pos == before;
        zstd->in_frame = result && !failed && !cut;
        zstd->wanted = result;
        if (cut) damage_note(&report->damage, DAMAGE_COMPRESSION_CUT, AT_STORED_BYTE, stream->below->offset);
        if (failed) {
            note_failure(result, stream->below->offset, report);
            if (!in.pos && packed.length && !text_starts(packed, FRAME_START)) stream_skip(stream->below, 1);
            stream_seek_marker(stream->below, TEXT(FRAME_START), report);
            into[out.pos++] = '\n'; // keeps a torn record apart from the next frame's first
        }
        if (failed || cut) ZSTD_DCtx_reset(zstd->decoder, ZSTD_reset_session_only);
    }
    return out.pos;
}

static void release(Stream *stream) {
    zstd_decoder_free(((ZstdStream *)stream)->decoder);
}

Stream *zstd_stream_open(Stream *below, ws_error *error) {
    ZstdStream *zstd = stream_new(sizeof *zstd, (Stream){.read = read_next, .release = release, .below = below}, error);
    if (!zstd) return NULL;
    zstd->decoder = new_decoder();
    if (zstd->decoder) return &zstd->stream;
    stream_close(&zstd->stream);
    fail_memory(error);
    return NULL;
}

// From the frame header descriptor (RFC 8878, 3.1.1.1.1).
static size_t frame_header_size(uint8_t descriptor) {
    static const uint8_t DICTIONARY_ID[] = {0, 1, 2, 4}, CONTENT_SIZE[] = {0, 2, 4, 8};
    bool single_segment = descriptor & 0x20;
    size_t content_size = CONTENT_SIZE[descriptor >> 6];
    return 5U + !single_segment + DICTIONARY_ID[descriptor & 3] + (content_size ? content_size : single_segment);
}

// The size of the next frame, or 0 if it is not whole or has more than `*blocks_left` blocks. Frames need not state
// their content size, so the blocks are counted.
static size_t measure_frame(Stream *below, size_t *blocks_left, ReadReport *report) {
    enum { RUN_LENGTH = 1, RESERVED = 3 };
    Text next = stream_peek(below, LONGEST_FRAME_HEADER, report);
    if (next.length <= strlen(FRAME_START) || !text_starts(next, FRAME_START)) return 0;
    uint8_t descriptor = (uint8_t)next.data[4];
    size_t size = frame_header_size(descriptor);
    for (bool last = false; !last; --*blocks_left) {
        next = stream_peek(below, size + BLOCK_HEADER, report);
        if (!*blocks_left || next.length < size + BLOCK_HEADER) return 0;
        uint32_t header = load64(next.data + size) & 0xffffff, type = header >> 1 & 3;
        if (type == RESERVED || header >> 3 > ZSTD_BLOCKSIZE_MAX) return 0;
        size += BLOCK_HEADER + (type == RUN_LENGTH ? 1 : header >> 3);
        last = header & 1;
    }
    if (descriptor & 0x04) size += CHECKSUM;
    return stream_peek(below, size, report).length < size ? 0 : size;
}

bool zstd_take_frames(Stream *stream, size_t text_wanted, Buffer *packed, ReadReport *report) {
    if (((ZstdStream *)stream)->in_frame || stream_has_peeked(stream)) return false;
    size_t blocks_left = MOST_BLOCKS, size;
    while (packed->length <= text_wanted / USUAL_RATIO && (size = measure_frame(stream->below, &blocks_left, report))) {
        buffer_add(packed, stream_peek(stream->below, size, report).data, size);
        stream_skip(stream->below, size);
    }
    if (packed->failed) fail_memory(&report->error);
    return packed->length > 0;
}

// Keeps the blocks that come before the corrupt one.
static void salvage(ZstdDecoder *decoder, Text frame, Buffer *text) {
    ZSTD_DCtx_reset(decoder, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {frame.data, 0, 0};
    ZSTD_outBuffer out = {text->data, text->capacity - 1, text->length};
    for (size_t wanted = 1; wanted && !ZSTD_isError(wanted) && in.pos < frame.length && out.pos < out.size;) {
        in.size = MIN(frame.length, in.pos + one_block_of(wanted));
        wanted = ZSTD_decompressStream(decoder, &out, &in);
    }
    text->length = out.pos;
    buffer_char(text, '\n');
}

void zstd_decode_frames(ZstdDecoder **decoder, Text packed, uint64_t offset, Buffer *text, ReadReport *report) {
    if (!*decoder) *decoder = new_decoder();
    // Pages that are never written cost nothing.
    if (!*decoder || !buffer_reserve(text, (size_t)MOST_BLOCKS * (ZSTD_BLOCKSIZE_MAX + 1))) {
        fail_memory(&report->error);
        return;
    }
    for (size_t at = 0, size; at < packed.length; at += size) {
        size = ZSTD_findFrameCompressedSize(packed.data + at, packed.length - at);
        if (ZSTD_isError(size)) size = packed.length - at;
        size_t made = ZSTD_decompressDCtx(*decoder, text->data + text->length, text->capacity - text->length - 1,
                                          packed.data + at, size);
        if (ZSTD_isError(made)) {
            note_failure(made, offset + at, report);
            salvage(*decoder, (Text){packed.data + at, size}, text);
        } else {
            text->length += made;
        }
    }
}
