// A block's mbarriers, phase by phase.
#pragma once

#include "analysis/instr/race/copies.h"
#include "analysis/instr/race/event.h"

enum { KEPT_PHASES = 8 };

typedef struct Phase {
    Clock *clock; // it includes those of the phases before
    Arrivals arrivals;
} Phase;

// Phases are counted on when it is set up anew, so that what a clock knows of it stays true.
typedef struct Mbarrier {
    uint32_t address, expected, arrived, dropped;
    uint32_t first, current;
    uint32_t awaited;  // the most phases whose end some wait has seen
    bool is_ambiguous; // some arrival could have counted for another phase, which matters once someone waits
    bool is_awaited;
    Phase phases[KEPT_PHASES]; // a ring that ends with the current one
} Mbarrier;

// Begins zeroed.
typedef struct Mbarriers {
    ARRAY(Mbarrier) all;
    bool is_ambiguous; // some copy could have counted for another phase
    bool defers_waits; // for the phase that ended last
} Mbarriers;

typedef enum Outcome { OUTCOME_DONE, OUTCOME_BLOCKED, OUTCOME_NO_MEMORY } Outcome;

// Takes any of the events that have an mbarrier. Lanes that are done leave the event's mask.
Outcome mbarriers_apply(Mbarriers *mbarriers, Copies *copies, WarpClocks *warp, Event *event);
// The phase that a bulk copy belongs to, which this warp starts now: the first that the warp does not know to have
// ended, or a later one at which it has arrived. NONE if that cannot be told.
uint32_t mbarriers_place_copy(Mbarriers *mbarriers, uint32_t index, const WarpClocks *warp);
bool mbarriers_are_ambiguous(const Mbarriers *mbarriers);
// Its index, or NONE.
uint32_t mbarriers_find(const Mbarriers *mbarriers, uint32_t address);
void mbarriers_free(Mbarriers *mbarriers);
