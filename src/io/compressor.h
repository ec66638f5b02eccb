// Writing gzip and zstd.
#pragma once

#include "io/source.h"

typedef struct Compressor Compressor;

// NULL if memory is short.
Compressor *compressor_new(Compression compression);
// Appends to `packed`. `ends` closes the zstd frame, or the whole gzip stream. False if memory is short.
bool compressor_add(Compressor *compressor, Text text, bool ends, Buffer *packed) MUST_CHECK;
void compressor_free(Compressor *compressor);
