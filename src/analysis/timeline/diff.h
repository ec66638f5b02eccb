// What changed between two timelines.
#pragma once

#include "analysis/analysis.h"
#include "analysis/timeline/ledger.h"

typedef enum Join { JOIN_AS_FITS, JOIN_OPERATORS, JOIN_KERNELS } Join;

typedef struct DiffRequest {
    Join join;
    bool is_gate;
    double allowed_percent;
} DiffRequest;

enum { NEEDS_FOR_DIFF = NEEDS_CHOSEN_OPERATORS };

bool timeline_diff(const Selection parts[SIDES], DiffRequest request, ws_result *result) MUST_CHECK;

// What the two halves of it share.
typedef struct Comparison {
    const Selection *parts;
    DiffRequest request;
    Ledger device, host, steps;
    Ledger operators; // the device time by operator alone, or by kernel where there is none
    ws_result *result;
} Comparison;

// Adds the table of the wholes, and the findings. The ledgers must be ranked.
void diff_judge(const Comparison *comparison);

// How the calls of two runs compare, over the rows that both have.
typedef struct WorkDone {
    double ratio;                  // of B's calls to A's, each weighed by its time in A
    int64_t expected, taken;       // for B's calls: at A's time for each, and in B
    const LedgerRow *most_changed; // or NULL
    bool is_unequal, is_less, is_comparable;
} WorkDone;

WorkDone diff_weigh_work(const Ledger *ledger);
// Says if the runs differ in their work or their devices.
void diff_note_unequal_work(const Comparison *comparison, const WorkDone *work, const ws_table *evidence);
void diff_note_other_device(const Comparison *comparison);
void diff_write_row_name(const LedgerRow *row, Buffer *out);

static inline Cell cell_change(int64_t a, int64_t b) {
    return cell_if(MAX(a, b) != INT64_MAX, cell_int(b - a));
}
