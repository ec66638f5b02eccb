// The accesses to a block's shared memory that a later one could still race with. Of those by one thread and
// instruction to the same bytes only the last is kept: whatever is not ordered after an earlier one is not after that.
#pragma once

#include "analysis/instr/race/clashes.h"
#include "analysis/instr/race/clock.h"
#include "analysis/instr/race/event.h"

// Of one word, or of bulk copies. Each new one is compared with all of them.
enum { MOST_TOUCHES = 4096 };

typedef struct Touch {
    uint32_t word, next; // touches form a list for each word
    uint32_t site, lanes;
    uint32_t time; // of its warp; of a copy, its index among those instead
    union {
        uint32_t value;
        uint32_t end; // of a bulk copy: the word after its last
    };
    uint32_t changed; // when this thread and instruction last stored another value here, or 0
    uint16_t doubts;
    uint8_t warp, bytes, access;
    bool has_value, is_copy;
} Touch;

// It may act at any time until a wait of its warp covers it, or until the phase of an mbarrier that it is tied to ends.
typedef struct Copy {
    uint32_t group;           // how many commits its warp had made before it
    uint32_t done;            // the warp's time at that wait, or NONE
    uint32_t mbarrier, phase; // or NONE
} Copy;

typedef struct WarpCopies {
    ARRAY(Copy) all;
    size_t first_pending, first_untied;
    uint32_t commits;
} WarpCopies;

// Begins zeroed.
typedef struct Shadow {
    ARRAY(Touch) touches, bulk;
    ARRAY(uint32_t) latest; // by list. One that does not lead to a touch of its list is left from before a barrier
    WarpCopies copies[MOST_WARPS];
    Clashes clashes;
    uint32_t blind_until[MOST_WARPS]; // the time of the warp's last sync of unknown lanes, or 0
    uint32_t missed;                  // warps whose records end before a barrier that the others passed
    size_t kept, requests;            // the touches that the last pruning left, and the requests since
    bool has_writes;
    bool is_crowded; // beyond MOST_TOUCHES; the call that found it has failed
} Shadow;

bool shadow_access(Shadow *shadow, const InstrTrace *trace, const WarpClocks *warp, const Event *event) MUST_CHECK;
// A copy into shared memory ends with that phase of `mbarrier`.
bool shadow_bulk_copy(Shadow *shadow, const InstrTrace *trace, const WarpClocks *warp, const Event *event,
                      uint32_t mbarrier, uint32_t phase) MUST_CHECK;
void shadow_wait_for_copies(Shadow *shadow, const WarpClocks *warp, uint32_t depth);
void shadow_tie_copies(Shadow *shadow, const WarpClocks *warp, uint32_t mbarrier, uint32_t phase);
// For a clock that every thread now has. What it does not order stays, and takes over its doubts.
void shadow_prune(Shadow *shadow, const Clock *clock);
void shadow_free(Shadow *shadow);
