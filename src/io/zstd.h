// zstd with any number of frames. Small frames can be taken whole, and decoded on any thread.
#pragma once

#include "io/stream.h"

typedef struct ZSTD_DCtx_s ZstdDecoder;

bool is_zstd(Text start);
// Takes over `below`, also when it fails.
Stream *zstd_stream_open(Stream *below, ws_error *error);
// Moves the next frames to `packed`. False, with nothing taken, unless a small whole frame comes next.
bool zstd_take_frames(Stream *stream, size_t text_wanted, Buffer *packed, ReadReport *report);
// Decodes what zstd_take_frames took at `offset`. `*decoder` starts as NULL and is kept for the next call.
void zstd_decode_frames(ZstdDecoder **decoder, Text packed, uint64_t offset, Buffer *text, ReadReport *report);
void zstd_decoder_free(ZstdDecoder *decoder);
