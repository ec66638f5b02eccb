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
