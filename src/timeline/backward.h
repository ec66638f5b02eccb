// Which forward operator each piece of backward work comes from.
#pragma once

#include "base/map.h"
#include "timeline/timeline.h"

// Begins zeroed.
typedef struct Backward {
    Indexes root;    // by slice: the slice that stands for the piece of backward work that it is in, or NONE
    Map forward_of;  // by root
    size_t doubtful; // links by a sequence number that the forward operators of several threads have
} Backward;

// Links by a flow if the trace has one, and otherwise to the last forward operator of the same process and sequence
// number that began before it. It needs the sequences and the flows. False if memory is short.
bool backward_link(Backward *backward, const Timeline *timeline, const Nesting *nesting) MUST_CHECK;
// Marks the forward operators that backward work runs again, as under activation checkpointing.
bool backward_find_recomputed(const Backward *backward, const Timeline *timeline, Map *slices) MUST_CHECK;
void backward_free(Backward *backward);

// Spares most looks in `forward_of`.
static inline bool backward_may_be_linked(const Backward *backward, uint32_t slice) {
    return backward->root.items[slice] == slice || backward->root.items[slice] == NONE;
}
