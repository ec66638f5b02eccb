// How full the warps were at each instruction, where they split, and how evenly they shared the work.
#include <inttypes.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "instr/code.h"

static const Column INSTRUCTION_COLUMNS[] = {
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"executions", WS_TYPE_COUNT, "executions", 0},
    {"thread_instructions", WS_TYPE_COUNT, NULL, 0},
    {"idle_lanes", WS_TYPE_COUNT, "idle lanes", 0},
    {"lane_efficiency", WS_TYPE_SHARE, "efficiency", 0},
    {"empty_executions", WS_TYPE_COUNT, NULL, 0},
    SITE_COLUMNS("", "source", "instruction"),
    KERNEL_COLUMN,
};
static const TableKind INSTRUCTIONS = {"instructions", "Instructions", COLUMNS(INSTRUCTION_COLUMNS), LAYOUT_GRID, 12};

static const Column SPLIT_COLUMNS[] = {
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"splits", WS_TYPE_COUNT, "splits", 0},
    {"executions", WS_TYPE_COUNT, "executions", 0},
    SITE_COLUMNS("", "source", "instruction"),
    KERNEL_COLUMN,
};
static const TableKind SPLITS = {"splits", "Where warps split", COLUMNS(SPLIT_COLUMNS), LAYOUT_GRID, 6};

static const Column BALANCE_COLUMNS[] = {
    {"launch", WS_TYPE_ID, "launch", 0},
    {"warps", WS_TYPE_COUNT, "warps", 0},
    {"lane_efficiency", WS_TYPE_SHARE, "lane efficiency", 0},
    {"fewest_instructions", WS_TYPE_COUNT, "fewest", 0},
    {"median_instructions", WS_TYPE_COUNT, "median", 0},
    {"most_instructions", WS_TYPE_COUNT, "most", 0},
    {"busiest_warp", WS_TYPE_ID, "busiest warp", 0},
    {"balance", WS_TYPE_SHARE, "balance", 0},
    KERNEL_COLUMN,
};
static const TableKind BALANCE = {"balance", "Instructions in each warp", COLUMNS(BALANCE_COLUMNS), LAYOUT_GRID, 10};

typedef struct SiteTally {
    int64_t executions, lanes, empty, splits;
    int64_t alone; // executions by one lane
} SiteTally;

// A mask leaves out lanes whose guard was false, so the lanes that run together have to be worked out.
typedef struct WarpPath {
    int64_t executions, lanes;
    uint32_t together, set_aside;
    uint32_t branch; // the site just before plus 1, if it was a branch that showed no split
} WarpPath;

typedef struct Divergence {
    ARRAY(SiteTally) by_site;
    ARRAY(WarpPath) by_slot;
    bool lacks_masks;
} Divergence;

static void follow(Divergence *divergence, WarpPath *warp, const InstrRecord *record, const Sass *sass) {
    uint32_t mask = record->mask, before = warp->together;
    if (!(mask & before)) {
        warp->together = mask & ~warp->set_aside ? mask : warp->set_aside;
        warp->set_aside = before;
    }
    warp->together |= mask;
    if (!sass->is_guarded && !sass->is_outline) {
        // An indirect branch shows its split only now.
        if (warp->branch && mask != before && !(mask & ~before)) divergence->by_site.items[warp->branch - 1].splits++;
        warp->together = mask;
    }
    warp->branch = 0;
    if (sass->role != ROLE_BRANCH && sass->role != ROLE_EXIT) return;
    uint32_t others = warp->together & ~mask;
    if (others) {
        divergence->by_site.items[record->site].splits++;
        warp->set_aside = others;
    } else if (sass->role == ROLE_BRANCH) {
        warp->branch = record->site + 1;
    }
    warp->together = sass->role == ROLE_EXIT ? others : mask;
}

ALWAYS_INLINE bool count(Divergence *divergence, const InstrTrace *trace, InstrBatch batch, bool finds_splits) {
    if (!ARRAY_EXTEND(divergence->by_site, trace->sites.count) ||
        !ARRAY_EXTEND(divergence->by_slot, instr_warp_slots(trace)))
        return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        SiteTally *site = &divergence->by_site.items[record->site];
        if (!record->is_execution) {
            site->empty += !record->mask;
            continue;
        }
        WarpPath *warp = &divergence->by_slot.items[record->warp_slot];
        unsigned lanes = lane_count(record->mask);
        site->executions++;
        site->lanes += lanes;
        site->alone += lanes == 1;
        warp->executions++;
        warp->lanes += lanes;
        if (!record->has_mask)
            divergence->lacks_masks = true;
        else if (finds_splits && record->sass != NONE)
            follow(divergence, warp, record, record_sass(trace, record));
    }
    return true;
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    return count(state, trace, batch, true);
}

static bool feed_briefly(void *state, const InstrTrace *trace, InstrBatch batch) {
    return count(state, trace, batch, false);
}

static int64_t idle_lanes(const SiteTally *tally) {
    return LANES * tally->executions - tally->lanes;
}

// One thread is meant to issue bulk copies and tensor-core products, and to signal or wait for its warp.
static bool is_work_for_one(const InstrTrace *trace, uint32_t site) {
    const Sass *sass = site_sass(trace, site);
    Code code;
    uint32_t index = code_of_site(trace, site, &code);
    return sass && (sass->role == ROLE_BULK_COPY || sass->role == ROLE_HIDDEN_READ ||
                    sass->role == ROLE_MBARRIER_WAIT || sass->role == ROLE_MBARRIER_ARRIVE ||
                    (index != NONE && (sass->is_strong || sass->space == SPACE_SHARED) && code_polls(code, index)));
}

// In a kernel that has such work, what one lane does alone is left out.
static SiteTally judged_tally(const Divergence *divergence, const InstrTrace *trace, uint32_t site,
                              const bool *has_issuer) {
    SiteTally tally = divergence->by_site.items[site];
    if (!has_issuer[(uint32_t)(trace->sites.items[site].code + 1)]) return tally;
    return (SiteTally){tally.executions - tally.alone, tally.lanes - tally.alone};
}

static bool add_idle_finding(const Divergence *divergence, const InstrTrace *trace, const KeyedArray *order,
                             ws_table *table, ws_result *result) {
    ARRAY(bool) has_issuer = {0}; // by code, shifted by one so that NONE lands on 0
    if (!ARRAY_EXTEND(has_issuer, trace->kernels.count + 1)) return false;
    for (uint32_t site = 0; site < divergence->by_site.count; site++)
        has_issuer.items[(uint32_t)(trace->sites.items[site].code + 1)] |=
            divergence->by_site.items[site].alone && is_work_for_one(trace, site);
    SiteTally all = {0}, most = {0};
    size_t row = 0;
    for (size_t i = 0; i < order->count; i++) {
        SiteTally own = judged_tally(divergence, trace, order->items[i].index, has_issuer.items);
        all.executions += own.executions;
        all.lanes += own.lanes;
        if (idle_lanes(&own) <= idle_lanes(&most)) continue;
        most = own;
        row = i;
    }
    ARRAY_FREE(has_issuer);
    if (4 * idle_lanes(&all) <= LANES * all.executions) return true;
    const SiteTally *tally = &most;
    uint32_t worst = order->items[row].index;
    Finding finding = {"idle-lanes", idle_lanes(&all) > all.lanes ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO,
                       .advice = "Group the threads that take the same path into the same warps, and make the block's "
                                 "size a multiple of 32.",
                       .table = table, .row = row};
    result_add_finding(
        result, finding,
        "Only %s of the lanes were active. The most were lost in %s, which ran %s time%s with %.1f of 32 lanes.",
        figure_share((double)all.lanes / (double)(LANES * all.executions)).text, site_words(trace, worst).text,
        figure_count(tally->executions).text, plural(tally->executions),
        (double)tally->lanes / (double)tally->executions);
    return true;
}

static bool report_instructions(const Divergence *divergence, const InstrTrace *trace, ws_table *table,
                                ws_result *result) {
    KeyedArray order = {0};
    bool ok = sites_in_order(trace, &order);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = -idle_lanes(&divergence->by_site.items[order.items[i].index]);
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && table && i < order.count; i++) {
        uint32_t site = order.items[i].index;
        const SiteTally *tally = &divergence->by_site.items[site];
        if (tally->executions || tally->empty)
            TABLE_ADD(table, cell_pc(trace, site), cell_int(tally->executions), cell_int(tally->lanes),
                      cell_int(idle_lanes(tally)), cell_share(tally->lanes, LANES * tally->executions),
                      cell_int(tally->empty), SITE_CELLS(trace, site), cell_kernel(trace, site));
    }
    ok = ok && add_idle_finding(divergence, trace, &order, table, result);
    ARRAY_FREE(order);
    return ok;
}

static bool report_splits(const Divergence *divergence, const InstrTrace *trace, ws_table *table) {
    KeyedArray order = {0};
    bool ok = sites_in_order(trace, &order);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = -divergence->by_site.items[order.items[i].index].splits;
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count && order.items[i].key; i++) {
        uint32_t site = order.items[i].index;
        TABLE_ADD(table, cell_pc(trace, site), cell_int(-order.items[i].key),
                  cell_int(divergence->by_site.items[site].executions), SITE_CELLS(trace, site),
                  cell_kernel(trace, site));
    }
    ARRAY_FREE(order);
    return ok;
}

typedef struct Imbalance {
    int64_t most, median, warp;
    size_t row;
} Imbalance;

// `work` has each warp's executions, and its index in `warps`.
static void add_launch(const Divergence *divergence, const InstrTrace *trace, const KeyedArray *warps,
                       const KeyedArray *work, ws_table *table, Imbalance *worst) {
    int64_t executions = 0, lanes = 0, count = (int64_t)work->count;
    for (size_t i = 0; i < work->count; i++) {
        executions -= work->items[i].key;
        lanes += divergence->by_slot.items[warps->items[work->items[i].index].index].lanes;
    }
    Keyed busiest = warps->items[work->items[0].index];
    uint32_t launch = instr_warp(trace, busiest.index).launch;
    const Kernel *kernel = launch_kernel(trace, launch);
    Imbalance own = {-work->items[0].key, -work->items[count / 2].key, busiest.key,
                     table ? ws_table_row_count(table) : 0};
    TABLE_ADD(table, cell_launch(trace, launch), cell_int(count),
              cell_if(!divergence->lacks_masks, cell_share(lanes, LANES * executions)),
              cell_int(-work->items[count - 1].key), cell_int(own.median), cell_int(own.most), cell_int(own.warp),
              cell_share(executions, count * own.most), kernel ? cell_text(kernel->name) : CELL_UNKNOWN);
    enum { NOTABLE_TIMES = 4, NOTABLE_INSTRUCTIONS = 100 };
    if (own.most >= NOTABLE_TIMES * own.median && own.most >= NOTABLE_INSTRUCTIONS && own.most > worst->most)
        *worst = own;
}

static bool report_balance(const Divergence *divergence, const InstrTrace *trace, ws_table *table, ws_result *result) {
    KeyedArray warps = {0}, work = {0};
    Imbalance worst = {0};
    bool ok = warps_in_order(trace, divergence->by_slot.count, &warps);
    for (uint32_t i = 0; ok && i < warps.count; i++) {
        uint32_t slot = warps.items[i].index;
        int64_t executions = divergence->by_slot.items[slot].executions;
        ok = !executions || ARRAY_ADD(work, (Keyed){-executions, i});
        if (i + 1 < warps.count && instr_warp(trace, warps.items[i + 1].index).launch == instr_warp(trace, slot).launch)
            continue;
        ok = ok && sort_keyed(&work);
        if (ok && work.count) add_launch(divergence, trace, &warps, &work, table, &worst);
        work.count = 0;
    }
    Finding finding = {"warp-imbalance", WS_SEVERITY_INFO, .table = table, .row = worst.row,
                       .advice = "A block holds its resources until its last warp ends. Unless the warps have "
                                 "different roles, spread the long items over more threads."};
    if (worst.most)
        result_add_finding(result, finding, "Warp %" PRId64 " executed %s instructions, and the median warp %s.",
                           worst.warp, figure_count(worst.most).text, figure_count(worst.median).text);
    ARRAY_FREE(warps);
    ARRAY_FREE(work);
    return ok;
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    const Divergence *divergence = state;
    ws_table *balance = result_add_table(result, &BALANCE), *instructions = result_add_table(result, &INSTRUCTIONS);
    if (!trace->sites.count) table_add_note(instructions, "The trace holds no executed instructions.");
    if (divergence->lacks_masks)
        table_add_note(instructions, "Some records have no lane mask; all 32 lanes are assumed to be active.");
    if (trace->sites.count && !instr_has_every_instruction(trace))
        table_add_note(instructions, "Only some instructions were traced; `trace -i opcode_only` records all.");
    return report_instructions(divergence, trace, instructions, result) &&
           report_splits(divergence, trace, result_add_table(result, &SPLITS)) &&
           report_balance(divergence, trace, balance, result);
}

static bool finish_briefly(void *state, const InstrTrace *trace, ws_result *result) {
    return report_instructions(state, trace, NULL, result) && report_balance(state, trace, NULL, result);
}

static void release(void *state) {
    Divergence *divergence = state;
    ARRAY_FREE(divergence->by_site);
    ARRAY_FREE(divergence->by_slot);
}

const InstrPass DIVERGENCE = {sizeof(Divergence), feed, finish, release, WANTS_LINES};
const InstrPass DIVERGENCE_FINDINGS = {sizeof(Divergence), feed_briefly, finish_briefly, release, WANTS_SAVED_LINES};
