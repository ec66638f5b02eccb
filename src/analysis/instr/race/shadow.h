// The accesses of a block to one kind of memory that a later one could still race with. Of those by the same lanes and
// instruction to the same bytes only the last is kept: whatever is not ordered after an earlier one is not after that.
#pragma once

#include "analysis/instr/race/clashes.h"
#include "analysis/instr/race/copies.h"
#include "analysis/instr/race/span.h"

// That one new access is compared with.
enum { MOST_TOUCHES = 1 << 14 };

typedef enum Agent { AGENT_THREAD, AGENT_COPY, AGENT_BULK, AGENT_WARPGROUP } Agent;

typedef struct Touch {
    LineSpan span;
    uint32_t site;
    uint32_t time;             // of its warp; of a copy, its index among those; of a warpgroup's product, its group
    uint32_t owner;            // the same for touches that give each byte to the same one thread; otherwise NONE
    uint32_t values;           // where its words are among the stored ones, or NONE
    uint32_t next, next_alike; // in its line's list, and in its bucket; the index plus 1, or 0
    uint32_t settled;          // the touches before this index are known to race with it, and cannot show more
    Doubts doubts;
    uint8_t warp, access, agent, flag;
} Touch;

// Loads are never compared with loads, nor atomics with atomics, so each has a list of its own.
typedef enum List { LIST_LOADS, LIST_ATOMICS, LIST_STORES, LISTS } List;

typedef struct Line {
    uint32_t first[LISTS], words[LISTS];
    uint32_t owner; // that all its touches have; 0 if it has none
} Line;

// What the rerun of a block tells both of its shadows. Begins zeroed.
typedef struct BlockSetting {
    const InstrTrace *trace;
    Copies copies;
    uint32_t blind_until[MOST_WARPS]; // the time of the warp's last sync of unknown lanes, or 0
    uint32_t nop_until[MOST_WARPS];   // the same for a NOP that may be a warp sync
    uint32_t missed;                  // warps whose records end before a barrier that the others passed
    bool hides_nops;                  // the code has some, and they leave no records
} BlockSetting;

// Begins zeroed.
typedef struct Shadow {
    ARRAY(Touch) touches;
    ARRAY(uint32_t) buckets; // a power of two
    ARRAY(uint32_t) stored;  // for each touch its words, and then when each last had another value, or 0
    ARRAY(Line) lines;
    Map line_index;
    Clashes clashes;
    size_t kept, added; // the touches that the last pruning left, and the spans since
    bool is_global, has_writes;
    bool is_crowded; // beyond MOST_TOUCHES; it takes no more until the next pruning
    bool was_crowded;
} Shadow;

// `touch` lacks only its owner, values and links. `event` has the stored values, or is NULL.
bool shadow_add(Shadow *shadow, const BlockSetting *setting, Touch *touch, const Clock *clock,
                const Event *event) MUST_CHECK;
// For a clock that every thread now has. What it does not order stays, and takes over its doubts.
bool shadow_prune(Shadow *shadow, const BlockSetting *setting, const Clock *clock) MUST_CHECK;
// Keeps the clashes.
void shadow_forget(Shadow *shadow);
void shadow_free(Shadow *shadow);
