// Words through which threads of a block signal: one stores after a fence, and another reads in a loop until it sees
// that. A trace does not say which store ended the loop, so the loop is taken to last until nothing else can move.
#pragma once

#include "analysis/instr/race/clock.h"
#include "analysis/instr/race/event.h"

typedef struct Flag {
    uint64_t address;
    Clock *clock;
    uint32_t last[MOST_WARPS], before_last[MOST_WARPS]; // the times that each warp's stores released, or 0
} Flag;

// Begins zeroed.
typedef struct Flags {
    ARRAY(Flag) all;
    Map index;
    bool is_full;
    bool is_ambiguous; // a loop may have ended at an earlier store than the last
} Flags;

// The lanes release what they know, and their own accesses up to `fence_time`.
bool flags_release(Flags *flags, const WarpClocks *warp, const Event *event, uint32_t fence_time) MUST_CHECK;
// Whether some store to what the event reads is news to its warp.
bool flags_have_news(const Flags *flags, const WarpClocks *warp, const Event *event);
bool flags_acquire(Flags *flags, WarpClocks *warp, const Event *event) MUST_CHECK;
void flags_free(Flags *flags);
