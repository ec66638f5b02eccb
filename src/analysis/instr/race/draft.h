// Puts an event together from the records of its instruction.
#pragma once

#include "analysis/instr/race/event.h"
#include "instr/operands.h"

// The event of a warp's current instruction, to which more records may add. Begins zeroed.
typedef struct Draft {
    Doubts hides; // doubts about the whole block, unless a later record lifts them
    Doubts hides_global;
    uint8_t value_rows; // that came from registers
    bool is_open, is_final;
    bool has_fenced, has_stored; // the warp has passed a fence; and has stored since
    Event event;
} Draft;

// What the drafts of all warps share. Begins zeroed.
typedef struct Drafting {
    OperandTable operands;
    ARRAY(uint8_t) uses; // by site
} Drafting;

// Before each batch.
bool drafting_update(Drafting *drafting, const InstrTrace *trace) MUST_CHECK;
void drafting_free(Drafting *drafting);

void draft_begin(Draft *draft, const InstrRecord *record);
void draft_add(Draft *draft, const InstrTrace *trace, const Drafting *drafting, const InstrRecord *record);
