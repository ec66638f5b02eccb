// Which bytes of a block's shared memory have been written, and by whom. That shows reads of bytes that never were, and
// stores that a bulk copy or a matrix product reads without a proxy fence.
#pragma once

#include "analysis/instr/race/shadow.h"
#include "instr/descriptors.h"

typedef struct LineContents {
    LineBytes written;
    LineBytes updated;   // by atomics since the last barrier, which read what they write
    LineBytes early;     // of its early reads
    uint32_t first_read; // the index plus 1, or 0
} LineContents;

// Of unwritten bytes. It counts at the next barrier, unless another warp writes them before: that would be a race.
typedef struct EarlyRead {
    LineBytes bytes;
    LineSpan span;
    uint32_t site, next;
    uint8_t warp, access;
} EarlyRead;

typedef struct LastStore {
    uint32_t site, time; // no time: the chunk needs no fence
    uint8_t warp, lane;
} LastStore;

// Begins zeroed.
typedef struct Contents {
    ARRAY(LineContents) lines;
    ARRAY(EarlyRead) reads;
    Map read_index;
    ARRAY(LastStore) stores; // by chunk, if `watches_fences`
    Clashes unwritten, unfenced;
    uint32_t first_byte, end_byte; // of the kernel's own shared memory
    bool watches_fences;
} Contents;

bool contents_add(Contents *contents, const InstrTrace *trace, const Touch *touch, const Clock *clock) MUST_CHECK;
// For what the hardware writes, such as an mbarrier.
bool contents_fill(Contents *contents, uint32_t address, uint32_t bytes) MUST_CHECK;
// At a barrier of the whole block, and at its end. Unless it `is_sure`, the early reads are dropped.
void contents_settle(Contents *contents, const InstrTrace *trace, bool is_sure);
void contents_free(Contents *contents);
