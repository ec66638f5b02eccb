// The shared memory that a matrix product reads through its descriptors: wgmma's on sm_90, and tcgen05's on sm_100.
#pragma once

#include "instr/operands.h"

enum { CHUNK_BYTES = 16, MOST_CHUNKS = 512 };

typedef struct MatrixTile {
    uint32_t start, leading, stride; // bytes
    uint16_t rows;                   // 0: only its first chunk is known
    uint8_t swizzle;                 // bytes in a row of the pattern; CHUNK_BYTES for none
    uint8_t transposed_bytes;        // of an element, if rows and not columns lie side by side; otherwise 0
} MatrixTile;

typedef struct MatrixReads {
    MatrixTile tiles[2];
    uint8_t count;
    bool is_whole; // it reads nothing else
} MatrixReads;

// Whether four warps do it together, and wait for it by groups.
bool product_is_of_warpgroup(const Sass *sass);
// `registers` may be NULL.
MatrixReads matrix_reads(const Sass *sass, const Operands *operands, const Registers *registers);
// Gives the number of addresses, each of CHUNK_BYTES.
size_t tile_chunks(const MatrixTile *tile, uint32_t addresses[MOST_CHUNKS]);
