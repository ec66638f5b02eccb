// The operands of barriers and of waits for copies: from a record of the synchronisation itself, or else from the
// instruction's text and registers.
#pragma once

#include "instr/instr.h"

enum { BARRIER_IDS = 16 };

typedef struct BarrierUse {
    uint32_t id;      // or NONE if it cannot be told
    uint32_t threads; // 0: the whole block
    bool is_guess;    // the text has no operands, so it is taken for the whole block's usual barrier
} BarrierUse;

// A record of the synchronisation knows better than the opcode.
Role record_role(const InstrTrace *trace, const InstrRecord *record);
// These need a record with that role, and with a lane in its mask.
BarrierUse barrier_use(const InstrTrace *trace, const InstrRecord *record);
// The lanes that each lane waits for. False if they cannot be told.
bool warp_sync_members(const InstrTrace *trace, const InstrRecord *record, LaneWords members);
// How many of the latest groups of copies or products may stay in flight. False if the wait is for neither, or does not
// say.
bool copy_wait_depth(const Sass *sass, uint32_t *depth);
