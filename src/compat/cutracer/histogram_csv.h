// CUTracer's `_hist.csv`: instruction counts by warp, region and mnemonic.
#pragma once

#include "result/result.h"

// From the table `regions` of the histogram analysis.
void histogram_csv_write(const ws_table *regions, Buffer *out);

typedef struct RegionTotal {
    int64_t warp, region, instructions;
} RegionTotal;

typedef ARRAY(RegionTotal) RegionTotals;

// Sums the counts of each region, and sorts by warp and then region. A bad row is noted in `damage`, and skipped.
bool histogram_csv_read(const char *path, RegionTotals *totals, Damage *damage, ws_error *error) MUST_CHECK;
int region_totals_order(const void *left, const void *right);
