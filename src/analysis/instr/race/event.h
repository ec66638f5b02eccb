// What one executed instruction did to shared memory, or to the order among threads, put together from its records.
#pragma once

#include "analysis/instr/race/doubts.h"
#include "instr/barriers.h"
#include "instr/operands.h"

typedef enum EventKind {
    EVENT_NONE,
    // A warp does these by itself.
    EVENT_ACCESS,
    EVENT_BULK_COPY,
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
    EVENT_BLIND_WARP_SYNC, // with unknown members
    EVENT_OPAQUE_WAIT,     // for something unknown
} EventKind;

enum { CLUSTER_BARRIER = BARRIER_IDS, MOST_EVENT_ROWS = 1 + MOST_VALUE_WORDS };

// Only `row_count` rows are stored in a queue.
typedef struct Event {
    uint32_t site, mask;
    uint16_t doubts;
    uint8_t kind, row_count;
    union {
        struct {
            uint8_t access, width;
        };
        struct {
            BarrierUse barrier;
            bool waits;
        };
        BulkCopy bulk;
        uint32_t depth;
    };
    // Addresses and then stored values; or each lane's members; or mbarriers and then their operands.
    LaneWords rows[MOST_EVENT_ROWS];
} Event;

// The event of a warp's current instruction, to which more records may add. Begins zeroed.
typedef struct Draft {
    Event event;
    uint16_t hides;     // doubts about the whole block, unless a later record lifts them
    uint8_t value_rows; // that came from registers
    bool is_open, is_final;
} Draft;

void draft_begin(Draft *draft, const InstrRecord *record);
void draft_add(Draft *draft, const InstrTrace *trace, const OperandTable *operands, const InstrRecord *record);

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
