// Plays a timeline's allocations and frees in order of time, pool by pool.
#pragma once

#include "base/sort.h"
#include "timeline/selection.h"

typedef enum MemoryFault {
    FAULT_NONE,
    FAULT_DOUBLE_FREE,
    FAULT_UNKNOWN_FREE,
    FAULT_OVERLAP,
    FAULT_WRONG_SIZE,
    FAULT_NO_ADDRESS,
    MEMORY_FAULTS
} MemoryFault;

typedef struct ReplayStep {
    uint32_t event;    // in the timeline's allocations
    uint32_t partner;  // the step that ends this block, or that began it; or NONE
    int64_t bytes;     // as given, or else those of its block; 0 if not known
    int64_t level;     // in use after it, counting what was live before the trace
    int64_t displaced; // the bytes of a live block at the same address, whose free must have been lost
    MemoryFault fault;
} ReplayStep;

typedef struct PoolReplay {
    size_t first, end; // its chosen steps
    size_t origin;     // the first of all its steps
    size_t peak_step;  // the first step after which the level is highest; SIZE_MAX if it is highest at the start
    int64_t allocs, frees, peak_net, final_net;
    int64_t start_level, peak_level, peak_reserved; // the last is -1 if not known
    bool has_levels;                                // what was live before the trace is known
    bool has_addresses, has_faults;
} PoolReplay;

// Begins zeroed.
typedef struct Replay {
    ARRAY(ReplayStep) steps;
    ARRAY(PoolReplay) pools; // as in the timeline; one may have no steps
} Replay;

// Indexes of the allocations: blocks older than the trace first, then by time, and ties in file order.
bool order_allocations(const Timeline *timeline, KeyedArray *order) MUST_CHECK;
// Blocks are followed through the whole trace; the figures of a pool are those of its chosen steps.
bool replay_allocations(const Selection *selection, Replay *replay) MUST_CHECK;
void replay_free(Replay *replay);

static inline const Allocation *step_event(const Timeline *timeline, const ReplayStep *step) {
    return &timeline->allocations.items[step->event];
}

static inline bool is_block(const Allocation *event) {
    return event->action == MEMORY_ALLOC || event->action == MEMORY_HELD;
}
