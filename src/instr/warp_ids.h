// Grid-wide warp ids, also for warps that the trace numbers within their block.
#pragma once

#include "instr/instr.h"

// Without a header, the grid is taken to be just large enough for the blocks and warps that were seen.
typedef struct GridGuess {
    uint64_t width, height, warps_per_block;
} GridGuess;

GridGuess instr_guess_grid(const InstrTrace *trace);
// INT64_MAX if it does not fit.
int64_t instr_grid_warp(const InstrTrace *trace, const GridGuess *guess, size_t slot);

// Where a warp is in its grid. Needs WANTS_BLOCKS.
typedef struct BlockPlace {
    uint64_t block; // a cta_key
    uint32_t warps; // in each block; 0 if that is not known
    uint32_t index; // of this warp among them
    bool is_known;
} BlockPlace;

BlockPlace instr_block_place(const InstrTrace *trace, size_t slot);
// The lanes that a block's warp starts with. All, if the block's size is not known.
uint32_t kernel_warp_lanes(const Kernel *kernel, uint32_t index);
// The cta_key of a warp's block. The kernel's grid must be known.
uint64_t kernel_block_of_warp(const Kernel *kernel, uint64_t warp);
