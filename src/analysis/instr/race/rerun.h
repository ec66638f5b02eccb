// Runs one block's events again, in an order that does not depend on how the trace interleaves its warps. Each warp
// goes on by itself until it needs another. Only when all have come that far do they take one step together, by warp
// id.
#pragma once

#include "analysis/instr/race/draft.h"
#include "analysis/instr/race/flags.h"
#include "analysis/instr/race/mbarriers.h"
#include "analysis/instr/race/memory.h"

typedef struct RerunWarp {
    EventQueue queue;
    Draft draft;
    WarpClocks clocks;
    uint32_t slot; // or NONE if it has no records
    uint32_t live;
    uint32_t fence_time;  // of its last fence
    uint64_t polled;      // a hash of the event that it submitted last, if that was a poll; or 0
    bool may_have_exited; // its last record is an exit
    // Lanes that took different paths reach a barrier or a warp sync one after the other.
    uint32_t at_barrier, at_warp_sync;
    BarrierUse barrier;
    bool waits, has_arrived;
    LaneWords members;
} RerunWarp;

typedef struct Round {
    Clock *clock, *last_clock;
    Arrivals arrivals, last_arrivals;
    uint32_t threads;
} Round;

typedef struct Rerun {
    ARRAY(RerunWarp) warps;
    ARRAY(Round) rounds; // by barrier id
    Mbarriers mbarriers;
    Flags flags;
    Memory memory;
    Doubts vague;   // doubts of operations that were left out
    Doubts guessed; // doubts of rounds that were ended by force
    bool has_polls, has_bulk_copies, has_products;
    bool has_blind_sync, has_started, is_ending, failed;
} Rerun;

// Once all of `warps` are there. `failed` remembers want of memory.
void rerun_start(Rerun *rerun);
// After an event has joined this warp's queue.
void rerun_advance(Rerun *rerun, RerunWarp *warp);
// Runs all that is left, since no more events will come.
void rerun_end(Rerun *rerun);
void rerun_free(Rerun *rerun);

static inline bool rerun_warp_is_done(const RerunWarp *warp) {
    return !warp->live && !warp->at_barrier && !queue_head(&warp->queue);
}
