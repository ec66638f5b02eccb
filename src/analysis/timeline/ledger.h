// Times of two runs, added up under a pair of names, in all and step by step.
#pragma once

#include "base/map.h"
#include "base/symbols.h"

enum { SIDES = 2 };

typedef struct Account {
    int64_t calls, entries, time;        // one call can have several entries
    int64_t in_steps, mean, least, most; // the last three are of one step
    uint32_t steps_seen;
} Account;

typedef struct LedgerRow {
    Text first, second;
    Account of[SIDES];
} LedgerRow;

typedef struct StepSum {
    int64_t time;
    uint32_t row;
} StepSum;

// Begins zeroed. One side is entered and closed, and then the other.
typedef struct Ledger {
    Symbols names;
    ARRAY(LedgerRow) rows;
    LedgerRow total;
    size_t steps[SIDES]; // those in which anything was entered
    Map row_index, step_index, sum_index, calls_seen;
    ARRAY(StepSum) sums;
} Ledger;

#define NO_STEP UINT64_MAX

typedef struct LedgerEntry {
    Text first, second;
    uint64_t step;
    int64_t time;
    uint32_t call; // entries of one row with the same number are one call; NONE: it is one by itself
} LedgerEntry;

bool ledger_enter(Ledger *ledger, size_t side, LedgerEntry entry) MUST_CHECK;
void ledger_close_side(Ledger *ledger, size_t side);
// Puts the largest change first. Nothing can be entered afterwards.
void ledger_rank(Ledger *ledger);
void ledger_free(Ledger *ledger);

static inline bool ledger_has_steps(const Ledger *ledger) {
    return ledger->steps[0] && ledger->steps[1];
}

// Whether the two sides' ranges over their steps intersect.
static inline bool row_is_noise(const LedgerRow *row) {
    return row->of[0].least <= row->of[1].most && row->of[1].least <= row->of[0].most;
}
