// A block's work in the background: asynchronous copies, and matrix products that read through descriptors. Each may
// act at any time until a wait of its warp covers it, or until the phase of an mbarrier that it is tied to ends.
#pragma once

#include "analysis/instr/race/clock.h"

typedef struct Tie {
    uint32_t mbarrier, phase; // or NONE
} Tie;

typedef struct Copy {
    uint32_t group;     // how many commits its warp had made before it; NONE if no wait covers it
    uint32_t done;      // the warp's time at that wait, or NONE
    uint32_t first_tie; // of those that its warp makes later; NONE if they do not apply
    Tie own;
} Copy;

typedef struct WarpCopies {
    ARRAY(Copy) all;
    ARRAY(Tie) ties;
    size_t first_pending;
    uint32_t commits;
    // A warpgroup's products are counted in groups of their own.
    ARRAY(uint32_t) products_done; // the warp's time, by group
    uint32_t product_commits;
} WarpCopies;

// Begins zeroed.
typedef struct Copies {
    WarpCopies of[MOST_WARPS];
} Copies;

// Gives its index among the warp's copies, or NONE if memory is short.
uint32_t copies_add(Copies *copies, uint32_t warp, bool has_group, bool takes_ties, Tie own);
void copies_wait(Copies *copies, const WarpClocks *warp, uint32_t depth);
bool copies_tie(Copies *copies, uint32_t warp, Tie tie) MUST_CHECK;
// When its warp was done with it: 0 if `clock` knows that in another way, NONE if never.
uint32_t copies_end(const Copies *copies, uint32_t warp, uint32_t index, const Clock *clock);
// Once no access refers to them.
void copies_forget(Copies *copies, size_t warps);
void copies_free(Copies *copies);

bool products_wait(Copies *copies, const WarpClocks *warp, uint32_t depth) MUST_CHECK;
// Four warps do a product together, so the wait of any one shows that it is over. That is how CUTLASS frees a stage.
// `viewer` is the warp that has `clock`.
bool products_are_over(const Copies *copies, uint32_t warp, uint32_t group, uint32_t viewer, const Clock *clock);
// Whether `other`, at that time, was in the warpgroup of `warp` and had already waited for the group that it is at.
bool products_precede(const Copies *copies, uint32_t warp, uint32_t other, uint32_t time);
