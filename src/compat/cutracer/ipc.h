// Instructions per cycle: the regions that Proton timed inside a kernel, joined with CUTracer's instruction counts.
#pragma once

#include "base/symbols.h"
#include "compat/cutracer/histogram_csv.h"
#include "io/chunks.h"

// Proton scales its times so that a nanosecond is a cycle.
typedef struct WarpEvent {
    int64_t core, cta, local_warp, warp;
    int64_t cycles, time; // or NO_TIME
    uint32_t name, category;
    size_t position;
    const RegionTotal *region; // once joined; or NULL
} WarpEvent;

typedef struct WarpEvents {
    ARRAY(WarpEvent) all;
    Symbols names;
    Text kernel;                          // the first event's; empty if it names none
    bool has_real_cycles, has_real_times; // some were not written as integers, so the column is one of reals
} WarpEvents;

typedef struct JoinReport {
    size_t warps_without_counts, warps_without_events, warps_that_differ;
} JoinReport;

bool warp_events_read(const char *path, const ReadOptions *options, WarpEvents *events, Damage *damage,
                      ws_error *error) MUST_CHECK;
void warp_events_free(WarpEvents *events);
// Pairs the k-th event of each warp, by time, with its region k.
JoinReport ipc_join(WarpEvents *events, const RegionTotals *totals, uint64_t warps_per_block);

void ipc_write_joined(const WarpEvents *events, Buffer *out);
void ipc_write_events(const WarpEvents *events, Buffer *out);
void ipc_write_totals(const RegionTotals *totals, Buffer *out);
