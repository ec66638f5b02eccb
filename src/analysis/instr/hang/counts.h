// What each mbarrier has been told and given, over all its phases. Sums do not depend on the order of the records.
#pragma once

#include "instr/operands.h"

typedef struct MbarrierCount {
    uint64_t arrivals, expected_bytes, copied_bytes;
    uint32_t count;  // of arrivals that end a phase; 0 if its set-up was not traced
    uint32_t set_up; // that site
    bool is_reused;  // it was set up again, and the sums mix its lives
    bool lacks_bytes, lacks_arrivals;
} MbarrierCount;

// Begins zeroed.
typedef struct MbarrierCounts {
    ARRAY(MbarrierCount) all;
    Symbols keys;
} MbarrierCounts;

// What a warp's earlier records have told. Begins zeroed.
typedef struct MbarrierUser {
    uint32_t awaited;          // the index of the mbarrier of its last wait
    uint32_t parity, failures; // of that wait, and how many in a row have failed
    uint32_t bytes;            // that the registers of its current instruction give; or NONE
} MbarrierUser;

// Takes each record that has lanes.
bool mbarrier_counts_add(MbarrierCounts *counts, MbarrierUser *user, const InstrTrace *trace,
                         const OperandTable *operands, const InstrRecord *record) MUST_CHECK;
void mbarrier_counts_free(MbarrierCounts *counts);
