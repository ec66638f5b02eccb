// Runs one block's events again, in an order that does not depend on how the trace interleaves its warps. Each warp
// goes on by itself until it needs another. Only when all have come that far do they take one step together, by warp
// id.
#pragma once

#include "analysis/instr/race/mbarriers.h"

typedef struct ReplayWarp {
    EventQueue queue;
    Draft draft;
    WarpClocks clocks;
    uint32_t slot; // or NONE if it has no records
    uint32_t live;
    bool may_have_exited; // its last record is an exit
    // Lanes that took different paths reach a barrier or a warp sync one after the other.
    uint32_t at_barrier, at_warp_sync;
    BarrierUse barrier;
    bool waits, has_arrived;
    LaneWords members;
} ReplayWarp;

typedef struct Round {
    Clock *clock, *last_clock;
    Arrivals arrivals, last_arrivals;
    uint32_t threads;
} Round;

typedef struct Replay {
    const InstrTrace *trace;
    ARRAY(ReplayWarp) warps;
    ARRAY(Round) rounds; // by barrier id
    Mbarriers mbarriers;
    Shadow shadow;
    uint16_t vague;   // doubts of operations that were left out
    uint16_t guessed; // doubts of rounds that were ended by force
    bool has_started, is_ending, failed;
} Replay;

// Once all of `warps` are there. `failed` remembers want of memory.
void replay_start(Replay *replay);
// After an event has joined this warp's queue.
void replay_advance(Replay *replay, ReplayWarp *warp);
// Runs all that is left, since no more events will come.
void replay_end(Replay *replay);
void replay_free(Replay *replay);

static inline bool replay_warp_is_done(const ReplayWarp *warp) {
    return !warp->live && !warp->at_barrier && !queue_head(&warp->queue);
}
