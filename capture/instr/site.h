// A site is one probe at one instruction. Records carry only its number; what never changes is kept here.
#pragma once

#include "capture.h"
#include "instr/sass.h"
#include "settings.h"

typedef struct TracedInstruction {
    Sass sass; // `opcode` numbers the mnemonic within the channel
    const char *mnemonic;
    Text table_entry; // for the header
    uint32_t pc;
} TracedInstruction;

struct TracedFunction {
    TracedInstruction *instructions;
    uint32_t count, number; // the number is its own within the channel
    bool sends_records;
};

typedef struct RegisterList {
    uint8_t count, numbers[MOST_REGISTERS];
} RegisterList;

// How the probe's words become a sync record's object and operand.
typedef enum SyncRule { SYNC_PLAIN, SYNC_BARRIER, SYNC_PACKED_BARRIER, SYNC_INIT, SYNC_WAIT, SYNC_BYTES } SyncRule;
// The result is whether a wait passed, or the bytes of an arrival.
enum { SYNC_BASE, SYNC_OFFSET, SYNC_OPERAND, SYNC_RESULT, SYNC_WORDS };

typedef struct SyncSite {
    const char *name;
    SyncRule rule;
    uint32_t displacement;
} SyncSite;

// An instruction can overwrite its own guard or address. A first probe then sends those ahead, for the host to hold
// until the second, after the instruction, sends the rest.
typedef enum SitePart { PART_WHOLE, PART_FIRST, PART_SECOND } SitePart;

typedef struct Site {
    const TracedFunction *function;
    const TracedInstruction *instruction;
    uint32_t index; // of the instruction in its function
    uint32_t bytes; // of each record
    Mode mode;
    SitePart part;
    uint8_t hold; // tells apart the first parts of one instruction
    bool is_after;
    union {
        struct {
            RegisterList registers, uniforms;
        };
        struct {
            uint32_t space, size, words; // a record without registers has no words, and its values are 0
            const char *attribution;
            bool is_load, has_cluster;
            bool has_predicate, is_negated; // of a copy, the lanes that read; the others write zeros
        } memory;
        SyncSite sync;
    };
} Site;

// A whole record, out of the ring.
typedef struct Arrival {
    RingRecord head;
    const Site *site;
    const void *payload;
    const uint64_t *addresses;
    uint32_t opcode_id;
} Arrival;

static inline const uint32_t *arrival_words(const Arrival *arrival, uint32_t row) {
    return (const uint32_t *)arrival->payload + (size_t)row * WARP_LANES;
}

static inline bool waits_for_others(const Sass *sass) {
    return sass->role == ROLE_BARRIER || sass->role == ROLE_WARP_SYNC || sass->role == ROLE_CLUSTER_WAIT;
}

static inline uint32_t value_words(uint32_t access_size) {
    return MIN(MAX((access_size + 3) / 4, 1U), (uint32_t)MOST_VALUE_WORDS);
}
