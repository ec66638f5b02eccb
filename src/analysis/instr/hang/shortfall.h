// What the phase of an mbarrier that a warp waits for still lacks.
#pragma once

#include "analysis/instr/hang/counts.h"

// The later, the more it says.
typedef enum Shortfall {
    SHORT_OF_NOTHING, // the phase has ended
    SHORT_UNKNOWN,
    SHORT_OF_ALL_ARRIVALS,
    SHORT_OF_ARRIVALS,
    SHORT_OF_BYTES,
} Shortfall;

// `count` may be NULL.
Shortfall shortfall_of(const MbarrierCount *count, uint32_t parity, const InstrTrace *trace, const Kernel *kernel);
// Adds a sentence, without its full stop, if there are figures. Gives what to try.
const char *shortfall_describe(Shortfall shortfall, const MbarrierCount *count, const InstrTrace *trace, Buffer *out);
