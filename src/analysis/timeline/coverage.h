// The length of a union of intervals that arrive in order of their starts.
#pragma once

#include "base/common.h"

typedef struct Coverage {
    int64_t length, until;
    bool has_begun;
} Coverage;

static inline void coverage_add(Coverage *coverage, int64_t start, int64_t end) {
    if (coverage->has_begun) start = MAX(start, coverage->until);
    if (end < start) return;
    *coverage = (Coverage){coverage->length + (end - start), end, true};
}
