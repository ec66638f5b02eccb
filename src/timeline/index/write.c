#include <zstd.h>

#include "base/checksum.h"
#include "timeline/index/layout.h"

enum { PIECE_BYTES = 1 << 20, LEVEL = 1 };

typedef struct IndexWriter {
    Output *output;
    uint64_t size;
    Buffer pending; // the body's last bytes, which are not summed yet
    Buffer tail, packed;
    ZSTD_CCtx *packer;
    bool has_output_failed;
} IndexWriter;

static void flush(IndexWriter *writer, bool is_last) {
    Text text = buffer_view(&writer->pending);
    if (!is_last) text.length -= text.length % INDEX_BLOCK;
    for (size_t at = 0; at < text.length; at += INDEX_BLOCK) {
        uint64_t sum = checksum_of((Text){text.data + at, MIN(text.length - at, (size_t)INDEX_BLOCK)});
        buffer_add(&writer->tail, &sum, sizeof sum);
    }
    writer->has_output_failed = !output_write(writer->output, text);
    buffer_drop_front(&writer->pending, text.length);
}

static void add_to_body(IndexWriter *writer, Text text) {
    buffer_text(&writer->pending, text);
    writer->size += text.length;
    if (writer->pending.length >= PIECE_BYTES) flush(writer, false);
}

static Text pack(IndexWriter *writer, Text piece) {
    size_t room = ZSTD_compressBound(piece.length);
    size_t size = buffer_reserve(&writer->packed, room)
                      ? ZSTD_compressCCtx(writer->packer, writer->packed.data, room, piece.data, piece.length, LEVEL)
                      : 0;
    writer->packed.failed |= ZSTD_isError(size) != 0;
    return (Text){writer->packed.data, writer->packed.failed ? 0 : size};
}

static Extent add_part(IndexWriter *writer, const Part *part, const Table *table) {
    static const char ZEROS[INDEX_ALIGNMENT];
    add_to_body(writer, (Text){ZEROS, -writer->size % INDEX_ALIGNMENT});
    uint64_t offset = writer->size;
    size_t bytes = table->count * part->row_size;
    for (size_t at = 0; at < bytes && !writer->has_output_failed; at += PIECE_BYTES) {
        Text piece = {table->items + at, MIN(bytes - at, (size_t)PIECE_BYTES)};
        add_to_body(writer, part->is_packed ? pack(writer, piece) : piece);
    }
    return (Extent){offset, writer->size - offset};
}

static void add_tail(IndexWriter *writer, const Timeline *timeline, const Extent *extents, Text origin) {
    Buffer *tail = &writer->tail;
    size_t sums = tail->length;
    directory_write(tail, timeline, extents, origin);
    IndexFoot foot = {writer->size, tail->length - sums};
    buffer_add(tail, &foot, offsetof(IndexFoot, checksum));
    foot.checksum = checksum_of(buffer_view(tail));
    buffer_add(tail, &foot.checksum, sizeof foot.checksum);
    output_write(writer->output, buffer_view(tail));
}

bool index_write(const Timeline *timeline, Text origin, Output *output, ws_error *error) {
    IndexWriter writer = {output, .packer = ZSTD_createCCtx()};
    if (!writer.packer) return fail_memory(error);
    IndexHead head = {.version = INDEX_VERSION};
    Extent extents[MOST_PARTS], *extent = extents;
    memcpy(head.magic, INDEX_MAGIC, sizeof head.magic);
    add_to_body(&writer, (Text){(const char *)&head, sizeof head});
    for (const Part *part = PARTS_OF_TIMELINE; part->name; part++)
        *extent++ = add_part(&writer, part, part_table(part, timeline));
    flush(&writer, true);
    add_tail(&writer, timeline, extents, origin);
    bool ok = !writer.pending.failed && !writer.tail.failed && !writer.packed.failed;
    buffer_free(&writer.pending);
    buffer_free(&writer.tail);
    buffer_free(&writer.packed);
    ZSTD_freeCCtx(writer.packer);
    return ok || fail_memory(error);
}
