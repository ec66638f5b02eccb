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

bool timeline_diff(const Part parts[SIDES], DiffRequest request, ws_result *result) MUST_CHECK;
