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
    ws_result *result;
} Comparison;

// Adds the table of the wholes, and the findings. The ledgers must be ranked.
void diff_judge(const Comparison *comparison);

static inline Cell cell_change(int64_t a, int64_t b) {
    return cell_if(MAX(a, b) != INT64_MAX, cell_int(b - a));
}
