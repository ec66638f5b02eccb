#include "instr/occupancy.h"

#include "instr/memory_use.h"

static const struct {
    uint8_t architecture, warps, blocks, shared_kibibytes;
} MULTIPROCESSORS[] = {
    {70, 64, 32, 96},   {72, 64, 32, 96},   {75, 32, 16, 64},   {80, 64, 32, 164},  {86, 48, 16, 100},
    {87, 48, 16, 164},  {89, 48, 24, 100},  {90, 64, 32, 228},  {100, 64, 32, 228}, {103, 64, 32, 228},
    {110, 48, 24, 228}, {120, 48, 24, 100}, {121, 48, 24, 100},
};

static uint64_t round_up(uint64_t amount, uint64_t grain) {
    return (amount + grain - 1) / grain * grain;
}

Occupancy kernel_occupancy(const Kernel *kernel, uint64_t warps) {
    enum { QUARTERS = 4, QUARTER_REGISTERS = 16384, REGISTER_GRAIN = 256, FIRST_WITH_RESERVE = 80 };
    size_t at = 0;
    while (at < COUNT_OF(MULTIPROCESSORS) && MULTIPROCESSORS[at].architecture != kernel->architecture)
        at++;
    if (at == COUNT_OF(MULTIPROCESSORS) || !warps || warps > MOST_WARPS || kernel->registers < 0 ||
        kernel->registers > UINT8_MAX || kernel->shared_bytes < 0)
        return (Occupancy){0};
    bool has_reserve = kernel->architecture >= FIRST_WITH_RESERVE;
    uint64_t shared =
        round_up((uint64_t)kernel->shared_bytes + (has_reserve ? RESERVED_SHARED_BYTES : 0), has_reserve ? 128 : 256);
    uint64_t registers = round_up((uint64_t)MAX(kernel->registers, 1) * LANES, REGISTER_GRAIN);
    uint64_t fit[LIMITS] = {[LIMIT_WARPS] = MULTIPROCESSORS[at].warps / warps,
                            [LIMIT_REGISTERS] = QUARTER_REGISTERS / registers * QUARTERS / warps,
                            [LIMIT_SHARED] = MULTIPROCESSORS[at].shared_kibibytes * UINT64_C(1024) / MAX(shared, 1U),
                            [LIMIT_BLOCKS] = MULTIPROCESSORS[at].blocks};
    Limit limit = LIMIT_WARPS;
    for (Limit other = 0; other < LIMITS; other++)
        if (fit[other] < fit[limit]) limit = other;
    return (Occupancy){(uint32_t)fit[limit], (uint32_t)(fit[limit] * warps), MULTIPROCESSORS[at].warps, limit};
}
