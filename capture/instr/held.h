// The first parts of records, until their second parts come. Lanes are kept apart, since a warp may diverge.
#pragma once

#include "base/map.h"
#include "site.h"

typedef struct HeldLanes {
    uint64_t addresses[WARP_LANES];
    uint32_t mask;
} HeldLanes;

// Begins zeroed.
typedef struct Held {
    Map places; // a warp and a hold to an index
    ARRAY(HeldLanes) lanes;
    ARRAY(uint32_t) unused;
    uint64_t addresses[WARP_LANES]; // of the last joined record
} Held;

// False if memory is short.
bool held_keep(Held *held, const Arrival *first) MUST_CHECK;
// Gives `second` its addresses and its mask, which is 0 if no lane passed the guard.
void held_join(Held *held, Arrival *second);
void held_free(Held *held);
