// What the text of one SASS instruction says.
#pragma once

#include "base/text.h"

typedef enum Space { SPACE_NONE, SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_GENERIC } Space;
// A copy goes from global to shared memory, in the background. Its first memory operand is the shared one.
typedef enum Access { ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC, ACCESS_COPY } Access;

typedef enum Role {
    ROLE_PLAIN,
    ROLE_BRANCH,
    ROLE_ACCESS,
    ROLE_EXIT,
    ROLE_BARRIER, // arrives and waits
    ROLE_BARRIER_ARRIVE,
    ROLE_CLUSTER_ARRIVE,
    ROLE_CLUSTER_WAIT,
    ROLE_WARP_SYNC,
    ROLE_MBARRIER_INIT,
    ROLE_MBARRIER_ARRIVE,
    ROLE_MBARRIER_WAIT,
    ROLE_POLLED_ARRIVE, // on an mbarrier before sm_90, whose waits are plain loads
    ROLE_COPY_ARRIVE,   // on an mbarrier, once the lane's copies are done
    ROLE_COPY_COMMIT,
    ROLE_COPY_WAIT,
    ROLE_BULK_COPY,
    ROLE_HIDDEN_READ,    // of shared memory, through a descriptor
    ROLE_CLUSTER_STORE,  // in the background, to the shared memory of any block of the cluster
    ROLE_HIDDEN_WRITE,   // to shared memory, at addresses that no record has
    ROLE_PRODUCT_WAIT,   // for a warpgroup's matrix products
    ROLE_PRODUCT_ARRIVE, // on an mbarrier, once the thread's matrix products are done
    ROLE_FENCE,
    ROLE_PROXY_FENCE, // shows ordinary stores in shared memory to bulk copies and matrix products
    ROLE_NOP,         // which may stand for a warp sync
    ROLE_UNKNOWN,
} Role;

typedef struct Sass {
    Text text;
    Text mnemonic; // with its modifiers, as in "LDG.E.64"; "UNKNOWN" if there is none
    Text operands;
    uint32_t opcode; // the mnemonic's number within its trace
    uint8_t memory_operands;
    uint8_t role;
    uint8_t space, access, width; // of a ROLE_ACCESS; the width is in bytes for each lane
    uint8_t matrices;             // of LDSM and STSM, each addressed by eight lanes; otherwise 0
    bool is_exit, reads_clock, is_guarded;
    bool is_strong;  // an atomic, or a load or store that is volatile or has a scope
    bool may_fill;   // a copy with a predicate, whose lanes may write zeros and read nothing
    bool is_outline; // the text has only the opcode, the registers and perhaps the last immediate
} Sass;

// Leaves `opcode` at 0.
Sass sass_decode(Text text);
// Without the " ;" that ends it.
Text sass_without_semicolon(Text text);
// The mnemonic without its modifiers.
Text sass_family(const Sass *sass);
// Whether `word` is one of the words, separated by spaces, in `list`.
bool is_listed(Text word, const char *list);
bool sass_has_modifier(const Sass *sass, const char *list);
// Counted from 0. Empty if there are fewer.
Text sass_operand(const Sass *sass, size_t position);
Text sass_last_operand(const Sass *sass);
// What an arrival at an mbarrier does with the bytes in its last operand: 1 expects them, -1 completes them, 0 neither.
int sass_byte_sign(const Sass *sass);
