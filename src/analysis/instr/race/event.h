// What one executed instruction did to memory, or to the order among threads.
#pragma once

#include "analysis/instr/race/doubts.h"
#include "instr/barriers.h"

typedef enum EventKind {
    EVENT_NONE,
    // A warp does these by itself.
    EVENT_ACCESS,
    EVENT_BULK_COPY,
    EVENT_PRODUCT,
    EVENT_PRODUCT_WAIT,
    EVENT_FENCE,
    EVENT_PROXY_FENCE,
    EVENT_NOP, // that may be a warp sync
    EVENT_COPY_COMMIT,
    EVENT_COPY_WAIT,
    EVENT_WARP_SYNC,
    EVENT_EXIT,
    EVENT_BARRIER,
    // These wait for the next step of the whole block.
    EVENT_CLUSTER_WAIT,
    EVENT_MBARRIER_INIT,
    EVENT_MBARRIER_ARRIVE,
    EVENT_MBARRIER_WAIT,
    EVENT_COPY_ARRIVE,
    EVENT_PRODUCT_ARRIVE,
    EVENT_RELEASE,         // an access that may set a flag
    EVENT_POLL,            // one that waits for a flag
    EVENT_BLIND_WARP_SYNC, // with unknown members
    EVENT_OPAQUE_WAIT,     // for something unknown
} EventKind;

enum { CLUSTER_BARRIER = BARRIER_IDS, MOST_EVENT_ROWS = 1 + MOST_VALUE_WORDS };

// Accesses that are meant to meet do not race: two strong ones, or a strong one and the plain store that follows a
// fence. In shared memory that is all that is left of a release.
enum { FLAG_NONE, FLAG_STRONG, FLAG_AFTER_FENCE };

// Only `row_count` rows are stored in a queue.
typedef struct Event {
    uint32_t site, mask;
    Doubts doubts;
    uint8_t kind, row_count;
    union {
        struct {
            uint32_t high; // of all its addresses
            uint8_t access, width, flag;
            bool is_global;
            bool may_acquire; // what it reads may order it after a store, but it is in no loop that waits for one
        };
        struct {
            bool is_of_warpgroup, commits;
        };
        struct {
            BarrierUse barrier;
            bool waits;
        };
        bool drops; // its arrivals count for this phase, and are not expected in later ones
        BulkCopy bulk;
        uint32_t depth;
    };
    // Addresses and then stored values; or each lane's members; or mbarriers and then their operands; or MatrixReads.
    LaneWords rows[MOST_EVENT_ROWS];
} Event;

static inline uint64_t event_address(const Event *event, unsigned lane) {
    return key_pair(event->high, event->rows[0][lane]);
}

static inline bool event_is_access(const Event *event) {
    return event->kind == EVENT_ACCESS || event->kind == EVENT_RELEASE || event->kind == EVENT_POLL;
}

typedef struct EventQueue {
    ARRAY(uint32_t) words;
    size_t head;
} EventQueue;

bool queue_push(EventQueue *queue, const Event *event) MUST_CHECK;
void queue_pop(EventQueue *queue);

// NULL if it is empty.
static inline Event *queue_head(const EventQueue *queue) {
    return queue->head < queue->words.count ? (Event *)(queue->words.items + queue->head) : NULL;
}
