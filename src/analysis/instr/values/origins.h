// The instructions that made bad values, and how far those got.
#pragma once

#include "analysis/instr/values/bad.h"
#include "result/result.h"

// The later, the worse.
typedef enum Fate { FATE_DISCARDED, FATE_UNKNOWN, FATE_SHARED, FATE_STORED } Fate;

// The least by launch and warp among those with the worst fate, so that the order of the records does not show.
typedef struct Sighting {
    uint32_t slot, site; // the store, or else the first reader
    uint8_t lane, type, fate;
    bool is_negative;
} Sighting;

typedef struct Origin {
    uint32_t site;          // or NONE if it is not in the trace
    uint32_t infinity_site; // of a NaN: the origin of an infinity that its instruction read, or NONE
    uint8_t kind;
    uint8_t maker;  // what sort of instruction that is; set for the report
    uint8_t spaces; // a bit for each Space to which it was stored
    int64_t warps;  // in which it arose
    Sighting sighting;
} Origin;

// Begins zeroed.
typedef struct Origins {
    ARRAY(Origin) all;
    Map index, seen; // by site and kind; by origin and warp
    bool failed;
} Origins;

// The origin's index, or NONE if memory is short.
uint32_t origins_note(Origins *origins, const InstrTrace *trace, uint32_t site, BadKind kind, Sighting sighting);
// Adds their table and the findings.
bool origins_report(Origins *origins, const InstrTrace *trace, ws_result *result) MUST_CHECK;
void origins_free(Origins *origins);
