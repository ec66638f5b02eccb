// Which collectives an operator carries out. One operator stands for them all, so its name does not tell.
#pragma once

#include "analysis/analysis.h"

typedef struct CollectiveUse {
    uint32_t row, caller, collective; // the last two are names: the operator and what it carries out
    int64_t calls, device_time;
} CollectiveUse;

// By row, and then the most device time first.
typedef ARRAY(CollectiveUse) CollectiveUses;

// `row_of` is by label, and its row 0 is for no operator.
bool collective_uses_find(const Selection *selection, const Indexes *row_of, CollectiveUses *uses) MUST_CHECK;
// Writes the collectives of the row that begins at `first`, and returns where the next begins. Those without device
// work, such as waits, are named only if there are no others.
size_t collective_uses_write(const Timeline *timeline, const CollectiveUses *uses, size_t first, Buffer *out);
// One row for each operator and collective.
void collective_uses_list(const Timeline *timeline, CollectiveUses *uses, ws_result *result);
