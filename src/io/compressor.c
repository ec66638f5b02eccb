#include "io/compressor.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>

enum { ROOM = 128 << 10, GZIP_LEVEL = 2, MOST_AT_ONCE = 1 << 30 };

struct Compressor {
    ZSTD_CCtx *zstd; // NULL for gzip
    struct isal_zstream gzip;
    uint8_t gzip_memory[ISAL_DEF_LVL2_DEFAULT];
};

Compressor *compressor_new(Compression compression) {
    Compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor) return NULL;
    if (compression == COMPRESSION_ZSTD) {
        compressor->zstd = ZSTD_createCCtx();
        if (compressor->zstd) return compressor;
        free(compressor);
        return NULL;
    }
    isal_deflate_init(&compressor->gzip);
    compressor->gzip.gzip_flag = IGZIP_GZIP;
    compressor->gzip.level = GZIP_LEVEL;
    compressor->gzip.level_buf = compressor->gzip_memory;
    compressor->gzip.level_buf_size = sizeof compressor->gzip_memory;
    return compressor;
}

static bool add_zstd(ZSTD_CCtx *zstd, Text text, bool ends, Buffer *packed) {
    ZSTD_inBuffer in = {text.data, text.length, 0};
    size_t left;
    do {
        if (!buffer_reserve(packed, ROOM)) return false;
        ZSTD_outBuffer out = {packed->data + packed->length, ROOM, 0};
        left = ZSTD_compressStream2(zstd, &out, &in, ends ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left)) return false;
        packed->length += out.pos;
    } while (in.pos < in.size || (ends && left));
    return true;
}

static bool add_gzip(struct isal_zstream *gzip, Text text, bool ends, Buffer *packed) {
    do {
        if (!buffer_reserve(packed, ROOM)) return false;
        uint32_t offered = (uint32_t)MIN(text.length, (size_t)MOST_AT_ONCE);
        gzip->next_in = (uint8_t *)text.data;
        gzip->avail_in = offered;
        gzip->end_of_stream = ends && offered == text.length;
        gzip->next_out = (uint8_t *)packed->data + packed->length;
        gzip->avail_out = ROOM;
        if (isal_deflate(gzip) != COMP_OK) return false;
        packed->length += ROOM - gzip->avail_out;
        text = text_from(text, offered - gzip->avail_in);
    } while (text.length || (ends && gzip->internal_state.state != ZSTATE_END));
    return true;
}

bool compressor_add(Compressor *compressor, Text text, bool ends, Buffer *packed) {
    return compressor->zstd ? add_zstd(compressor->zstd, text, ends, packed)
                            : add_gzip(&compressor->gzip, text, ends, packed);
}

void compressor_free(Compressor *compressor) {
    if (compressor) ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}
