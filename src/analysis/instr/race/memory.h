// Takes the accesses of a block's rerun, and hands them span by span to the checks.
#pragma once

#include "analysis/instr/race/contents.h"

// Begins zeroed, but for what memory_start sets.
typedef struct Memory {
    BlockSetting setting;
    Shadow shared, global;
    Contents contents;
} Memory;

// `kernel` may be NULL.
void memory_start(Memory *memory, const InstrTrace *trace, const Kernel *kernel);
bool memory_access(Memory *memory, const WarpClocks *warp, const Event *event) MUST_CHECK;
// A copy into shared memory ends with the phase that `tie` names.
bool memory_bulk_copy(Memory *memory, const WarpClocks *warp, const Event *event, Tie tie) MUST_CHECK;
bool memory_product(Memory *memory, const WarpClocks *warp, const Event *event) MUST_CHECK;
// For a clock that every thread now has.
bool memory_pass_barrier(Memory *memory, const Clock *clock) MUST_CHECK;
void memory_free(Memory *memory);
