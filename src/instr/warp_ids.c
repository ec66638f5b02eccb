#include "instr/warp_ids.h"

GridGuess instr_guess_grid(const InstrTrace *trace) {
    GridGuess guess = {0};
    for (size_t slot = 0; trace->local_pages.by_id.count && slot < instr_warp_slots(trace); slot++) {
        WarpName warp = instr_warp(trace, slot);
        if (!warp.is_local || !trace->cursors.items[slot].kind_counts) continue;
        guess.width = MAX(guess.width, (uint64_t)warp.cta[0] + 1);
        guess.height = MAX(guess.height, (uint64_t)warp.cta[1] + 1);
        guess.warps_per_block = MAX(guess.warps_per_block, (uint64_t)warp.number + 1);
    }
    return guess;
}

static int64_t times_plus(int64_t value, uint64_t factor, uint32_t addend) {
    int64_t product;
    return __builtin_mul_overflow(value, factor, &product) ? INT64_MAX : add_saturating(product, addend);
}

int64_t instr_grid_warp(const InstrTrace *trace, const GridGuess *guess, size_t slot) {
    WarpName warp = instr_warp(trace, slot);
    if (!warp.is_local) return warp.number;
    const Kernel *kernel = launch_kernel(trace, warp.launch);
    GridGuess grid =
        kernel_warps(kernel) ? (GridGuess){kernel->grid[0], kernel->grid[1], kernel_warps_per_block(kernel)} : *guess;
    int64_t block = times_plus(times_plus(warp.cta[2], grid.height, warp.cta[1]), grid.width, warp.cta[0]);
    return times_plus(block, grid.warps_per_block, warp.number);
}

BlockPlace instr_block_place(const InstrTrace *trace, size_t slot) {
    WarpName warp = instr_warp(trace, slot);
    const Kernel *kernel = launch_kernel(trace, warp.launch);
    uint32_t warps = kernel_warps(kernel) ? (uint32_t)MIN(kernel_warps_per_block(kernel), UINT32_MAX) : 0;
    if (warp.is_local) return (BlockPlace){cta_key(warp.cta), warps, warp.number, !warps || warp.number < warps};
    if (!warps) {
        uint64_t kept = slot < trace->ctas.count ? trace->ctas.items[slot] : 0;
        return (BlockPlace){.block = kept - 1, .is_known = kept && kept != UINT64_MAX};
    }
    return (BlockPlace){kernel_block_of_warp(kernel, warp.number), warps, warp.number % warps, true};
}

uint32_t kernel_warp_lanes(const Kernel *kernel, uint32_t index) {
    if (index + UINT64_C(1) != kernel_warps_per_block(kernel)) return ALL_LANES;
    uint64_t left_over = kernel->block[0] * kernel->block[1] * kernel->block[2] % LANES;
    return left_over ? (uint32_t)BIT(left_over) - 1 : ALL_LANES;
}

uint64_t kernel_block_of_warp(const Kernel *kernel, uint64_t warp) {
    uint64_t block = warp / MAX(kernel_warps_per_block(kernel), 1U), row = block / kernel->grid[0];
    uint32_t cta[3] = {(uint32_t)(block % kernel->grid[0]), (uint32_t)(row % kernel->grid[1]),
                       (uint32_t)(row / kernel->grid[1])};
    return cta_key(cta);
}
