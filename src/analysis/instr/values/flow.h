// Follows bad values through one warp's registers. A trace shows a value only when it is read, so each result remembers
// which bad values went into it; if it turns out bad too, it is theirs, and otherwise its own instruction made it.
#pragma once

#include "analysis/instr/values/origins.h"
#include "analysis/instr/writers.h"

// The bad values that went into a register.
typedef struct Taint {
    uint32_t lanes[BAD_KINDS], origins[BAD_KINDS]; // the origins are sites, or NONE
    bool is_negative;
} Taint;

// Begins zeroed.
typedef struct Flow {
    Writers writers;
    ARRAY(Taint) taints;   // by register; empty until the first
    ARRAY(uint32_t) roots; // by register: the site that its latest bits come from, through moves and shifts
    // The current instruction, which has not written yet.
    uint32_t sass, site, mask, root;
    Taint taint;
    uint8_t types[2]; // of its result's even and odd registers
    bool is_in_call;
} Flow;

// The lowest lane in which an instruction read a bad value of one kind.
typedef struct BadRead {
    uint32_t writer;
    uint16_t number;
    uint8_t lane, type; // no lane: LANES
    bool is_negative;
} BadRead;

// What the flows of all warps share. Begins zeroed.
typedef struct Flows {
    OperandTable operands;
    Origins origins;
    bool has_unchecked;
} Flows;

// For each executed instruction. False if memory is short.
bool flow_step(Flow *flow, Flows *flows, const InstrTrace *trace, const InstrRecord *record) MUST_CHECK;
// For its record of registers, which has a known instruction.
void flow_read(Flow *flow, Flows *flows, const InstrTrace *trace, const InstrRecord *record, BadRead reads[BAD_KINDS]);
// The trace does not show all that the warp did with what it still holds.
bool flow_abandon(Flow *flow, Flows *flows, const InstrTrace *trace, uint32_t slot) MUST_CHECK;
void flow_free(Flow *flow);
