// How much of a kernel's traffic goes to local memory: spilled registers, and arrays that are indexed at run time.
#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"

static const Column LOCAL_COLUMNS[] = {
    {"pc", WS_TYPE_ADDRESS, "pc", 0},          {"loads", WS_TYPE_COUNT, "loads", 0},
    {"stores", WS_TYPE_COUNT, "stores", 0},    {"bytes", WS_TYPE_BYTES, "bytes", 0},
    SITE_COLUMNS("", "source", "instruction"), KERNEL_COLUMN,
};
static const TableKind LOCAL = {"local_memory", "Local memory", COLUMNS(LOCAL_COLUMNS), LAYOUT_GRID, 5};

typedef struct Traffic {
    int64_t loads, stores, bytes;
} Traffic;

typedef struct LocalTraffic {
    ARRAY(Traffic) by_site;
    int64_t requests, local_requests;
} LocalTraffic;

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    LocalTraffic *local = state;
    if (!ARRAY_EXTEND(local->by_site, trace->sites.count)) return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        const Sass *sass = record->is_execution ? record_sass(trace, record) : NULL;
        if (!sass || sass->role != ROLE_ACCESS) continue;
        local->requests++;
        if (sass->space != SPACE_LOCAL) continue;
        Traffic *traffic = &local->by_site.items[record->site];
        local->local_requests++;
        ++*(sass->access == ACCESS_LOAD ? &traffic->loads : &traffic->stores);
        traffic->bytes += (int64_t)sass->width * lane_count(record->mask);
    }
    return true;
}

// Sums each source line into its first instruction, and puts the busiest first.
static bool group_by_line(LocalTraffic *local, const InstrTrace *trace, KeyedArray *order) {
    Map by_line = {0};
    bool ok = sites_in_order(trace, order);
    for (size_t i = 0; ok && i < order->count; i++) {
        uint32_t site = order->items[i].index, first = map_get(&by_line, site_line_key(trace, site));
        Traffic *own = &local->by_site.items[site], *sum = first == NONE ? NULL : &local->by_site.items[first];
        if (!own->bytes) continue;
        if (sum) {
            *sum = (Traffic){sum->loads + own->loads, sum->stores + own->stores, sum->bytes + own->bytes};
            *own = (Traffic){0};
        } else {
            ok = map_put(&by_line, site_line_key(trace, site), site);
        }
    }
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = -local->by_site.items[order->items[i].index].bytes;
    map_free(&by_line);
    return ok && sort_keyed(order);
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    enum { NOTABLE_PART = 100, SERIOUS_PART = 4 };
    LocalTraffic *local = state;
    ws_table *table = result_add_table(result, &LOCAL);
    KeyedArray order = {0};
    bool ok = !local->local_requests || group_by_line(local, trace, &order);
    for (size_t i = 0; ok && i < order.count && order.items[i].key; i++) {
        uint32_t site = order.items[i].index;
        const Traffic *traffic = &local->by_site.items[site];
        TABLE_ADD(table, cell_pc(trace, site), cell_int(traffic->loads), cell_int(traffic->stores),
                  cell_int(traffic->bytes), SITE_CELLS(trace, site), cell_kernel(trace, site));
    }
    Finding finding = {
        "local-memory",
        local->local_requests * SERIOUS_PART >= local->requests ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO,
        .advice =
            "Local memory is as slow as global. It holds arrays that are indexed at run time (unroll the loop, or "
            "use shared memory) and spilled registers (`summary` of the cubin shows those).",
        .table = table};
    if (ok && order.count && local->local_requests * NOTABLE_PART >= local->requests)
        result_add_finding(result, finding,
                           "%s of %s requests to memory (%s) go to local memory; the most bytes are moved by %s.",
                           figure_count(local->local_requests).text, figure_count(local->requests).text,
                           figure_share((double)local->local_requests / (double)local->requests).text,
                           site_words(trace, order.items[0].index).text);
    ARRAY_FREE(order);
    return ok;
}

static void release(void *state) {
    ARRAY_FREE(((LocalTraffic *)state)->by_site);
}

const InstrPass LOCAL_TRAFFIC = {sizeof(LocalTraffic), feed, finish, release, WANTS_LINES};
