// Which forward operator each piece of backward work comes from.
#pragma once

#include "timeline/timeline.h"

// Begins zeroed.
typedef struct Backward {
    ARRAY(uint32_t) root; // by slice: the slice that stands for the piece of backward work that it is in, or NONE
    Map forward_of;       // by root
    size_t doubtful;      // links by a sequence number that the forward operators of several threads have
} Backward;

// Links by a flow if the trace has one, and otherwise to the last forward operator of the same process and sequence
// number that began before it. False if memory is short.
bool backward_link(Backward *backward, const Timeline *timeline, const Nesting *nesting) MUST_CHECK;
void backward_free(Backward *backward);
