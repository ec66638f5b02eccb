// Which forward operator each piece of backward work comes from.
#pragma once

#include "timeline/timeline.h"

// Maps the outermost slice of each piece of backward work to its forward operator: by a flow if the trace has one,
// and otherwise to the last forward operator of the same process and sequence number that began before it.
// Needs the nesting. False if memory is short.
bool timeline_link_backward(const Timeline *timeline, Map *forward_of) MUST_CHECK;
