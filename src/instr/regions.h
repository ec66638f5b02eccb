// Instruction counts for each warp and each region between two reads of the clock.
//
// A warp's clock reads alternate between start and stop. The start is counted and the stop is not. This knows nothing
// of files or results, so that it can also run beside a live kernel.
#pragma once

#include "base/map.h"

typedef struct RegionCount {
    uint32_t warp, region, opcode;
    uint64_t count;
} RegionCount;

typedef struct OpenRegion {
    ARRAY(RegionCount) counts; // empty while no region is open
    Map by_opcode;
    uint32_t number;
} OpenRegion;

// Begins zeroed.
typedef struct Regions {
    ARRAY(OpenRegion) by_warp;
    ARRAY(RegionCount) closed; // regions in the order in which they closed
} Regions;

// Warps are small numbers of the caller's choosing. These give false if memory is short.
bool regions_add(Regions *regions, uint32_t warp, uint32_t opcode, bool reads_clock) MUST_CHECK;
// Closes the region that `warp` has open, if any, as when its launch ends.
bool regions_close(Regions *regions, uint32_t warp) MUST_CHECK;
void regions_free(Regions *regions);
