// Barriers, warp syncs and mbarriers. They are read from the SASS text, which is the same for every NVBit.
#pragma once

#include "site.h"

typedef struct SyncValues {
    uint32_t objects[WARP_LANES], operands[WARP_LANES], passed;
    uint64_t bytes; // of all lanes
} SyncValues;

// False if the instruction is none of those. `words` are what its probe must send.
bool sync_plan(const Sass *sass, SyncSite *site, Argument words[SYNC_WORDS]);
void sync_decode(const Arrival *arrival, SyncValues *values);
