// For each instruction, the sectors that it takes from global memory and the wavefronts that it needs in shared memory.
#include <inttypes.h>
#include <stdio.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "analysis/instr/request_cost.h"

static const Column SECTOR_COLUMNS[] = {
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"access", WS_TYPE_TEXT, NULL, 0},
    {"requests", WS_TYPE_COUNT, "requests", 0},
    {"sectors", WS_TYPE_COUNT, "sectors", 0},
    {"ideal_sectors", WS_TYPE_COUNT, "ideal", COLUMN_OPTIONAL},
    {"excess_sectors", WS_TYPE_COUNT, "excess", 0},
    {"bytes", WS_TYPE_BYTES, NULL, 0},
    {"efficiency", WS_TYPE_SHARE, "used", 0},
    {"pattern", WS_TYPE_TEXT, "pattern", 0},
    {"stride", WS_TYPE_COUNT, "stride", COLUMN_OPTIONAL},
    SITE_COLUMNS("", "source", "instruction"),
    KERNEL_COLUMN,
};
static const TableKind GLOBAL = {"global", "Global memory", COLUMNS(SECTOR_COLUMNS), LAYOUT_GRID, 12};
static const TableKind OTHER = {"other_accesses", "Atomics, copies, and local and generic accesses",
                                COLUMNS(SECTOR_COLUMNS), LAYOUT_GRID, 8};

static const Column BANK_COLUMNS[] = {
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"access", WS_TYPE_TEXT, NULL, 0},
    {"requests", WS_TYPE_COUNT, "requests", 0},
    {"wavefronts", WS_TYPE_COUNT, "wavefronts", 0},
    {"conflicts", WS_TYPE_COUNT, "conflicts", 0},
    {"pattern", WS_TYPE_TEXT, "pattern", 0},
    {"stride", WS_TYPE_COUNT, "stride", COLUMN_OPTIONAL},
    SITE_COLUMNS("", "source", "instruction"),
    KERNEL_COLUMN,
};
static const TableKind SHARED = {"shared", "Shared memory", COLUMNS(BANK_COLUMNS), LAYOUT_GRID, 12};

// Where source lines are known, text shows them and not each instruction.
static const TableKind HIDDEN_GLOBAL = {"global", "Global memory", COLUMNS(SECTOR_COLUMNS), LAYOUT_HIDDEN, 12};
static const TableKind HIDDEN_OTHER = {"other_accesses", "Atomics, copies, and local and generic accesses",
                                       COLUMNS(SECTOR_COLUMNS), LAYOUT_HIDDEN, 8};
static const TableKind HIDDEN_SHARED = {"shared", "Shared memory", COLUMNS(BANK_COLUMNS), LAYOUT_HIDDEN, 12};

static const Column LINE_COLUMNS[] = {
    SITE_COLUMNS("", "source", NULL),
    {"space", WS_TYPE_TEXT, "memory", 0},
    {"access", WS_TYPE_TEXT, "access", 0},
    {"pc", WS_TYPE_ADDRESS, NULL, 0},
    {"instructions", WS_TYPE_COUNT, "pcs", COLUMN_OPTIONAL},
    {"requests", WS_TYPE_COUNT, "requests", 0},
    {"cost", WS_TYPE_COUNT, "cost", 0},
    {"excess", WS_TYPE_COUNT, "excess", 0},
    {"pattern", WS_TYPE_TEXT, "pattern", 0},
    {"stride", WS_TYPE_COUNT, "stride", COLUMN_OPTIONAL},
    KERNEL_COLUMN,
};
static const TableKind LINES = {"access_lines", "Sectors and wavefronts by source line", COLUMNS(LINE_COLUMNS),
                                LAYOUT_GRID, 20};

static const Column KERNEL_COLUMNS[] = {
    {"kernel", WS_TYPE_TEXT, "kernel", COLUMN_FLEXIBLE},   {"sectors", WS_TYPE_COUNT, "global sectors", 0},
    {"excess_sectors", WS_TYPE_COUNT, "excess", 0},        {"efficiency", WS_TYPE_SHARE, "used", COLUMN_OPTIONAL},
    {"wavefronts", WS_TYPE_COUNT, "shared wavefronts", 0}, {"conflicts", WS_TYPE_COUNT, "conflicts", 0},
};
static const TableKind KERNELS = {"access_totals", "Memory accesses", COLUMNS(KERNEL_COLUMNS), LAYOUT_GRID, 10};

static const struct {
    const char *name, *global_remedy, *shared_remedy;
} PATTERN_WORDS[PATTERNS] = {
    [PATTERN_STRIDED] = {"strided",
                         "Let neighbouring threads touch neighbouring elements: swap the index order, use a structure "
                         "of arrays, or pass the data through shared memory.",
                         "Pad each row by one element, or swizzle the column with the row, so that the lanes fall in "
                         "different banks."},
    [PATTERN_MISALIGNED] = {"misaligned",
                            "Start each warp's elements on a 32-byte boundary: pad the rows (cudaMallocPitch), or "
                            "handle the first few elements apart."},
    [PATTERN_PIECES] = {"in pieces",
                        "Give each warp one long run of elements: make the block's x dimension a multiple of 32, or "
                        "pack the active elements together.",
                        "Pad the rows, so that those which one warp touches start in different banks."},
    [PATTERN_SCATTERED] = {"scattered",
                           "Sort or group the indexes, so that a warp's elements lie together, or gather them into "
                           "shared memory once.",
                           "Rearrange the data, or keep several copies, so that the lanes fall in different banks."},
};

// A copy has both sides; all else has one.
typedef enum Side { SIDE_SECTORS, SIDE_BANKS, SIDES } Side;

typedef struct Tally {
    int64_t requests, units, excess, bytes;
    int64_t excess_by_pattern[PATTERNS];
    int64_t stride; // of the strided request with the most excess
    uint32_t stride_excess;
    uint8_t space, access;
    bool is_unsure; // some lanes that it counts may have read nothing
} Tally;

// The instructions that the compiler made of one access in the source.
typedef struct Group {
    Tally tally;
    uint32_t site, sites; // the one with the most excess, and how many there are
    Finding evidence;     // that one's row
} Group;

typedef ARRAY(Group) Groups;

typedef struct Accesses {
    ARRAY(uint32_t) by_site; // its first tally's index plus 1, or 0
    ARRAY(Tally) tallies;
    bool lacks_masks, lacks_opcodes, lacks_fills;
} Accesses;

static void count_excess(Tally *tally, const uint64_t *addresses, MemoryUse use, RequestCost cost) {
    int64_t stride;
    uint32_t excess = cost.units - cost.ideal;
    tally->excess += excess;
    tally->excess_by_pattern[request_pattern(addresses, use, cost, &stride)] += excess;
    if (!stride || excess < tally->stride_excess || (excess == tally->stride_excess && stride > tally->stride)) return;
    tally->stride = stride;
    tally->stride_excess = excess;
}

static bool count_request(Accesses *accesses, const InstrTrace *trace, const InstrRecord *record) {
    MemoryUse use = memory_use(trace, record);
    accesses->lacks_opcodes |= !use.space && record->sass == NONE;
    if (!use.space || !use.lanes) return true;
    uint32_t *first = &accesses->by_site.items[record->site];
    if (!*first) {
        if (!ARRAY_EXTEND(accesses->tallies, accesses->tallies.count + SIDES)) return false;
        *first = (uint32_t)(accesses->tallies.count - SIDES + 1);
    }
    bool is_shared = use.space == SPACE_SHARED;
    Tally *tally = &accesses->tallies.items[*first - 1 + is_shared];
    accesses->lacks_masks |= !record->has_mask;
    tally->space = (uint8_t)use.space;
    tally->access = (uint8_t)use.access;
    tally->requests++;
    const Sass *sass = record_sass(trace, record);
    bool may_fill = !is_shared && sass && sass->may_fill;
    tally->is_unsure |= may_fill && !record->addresses->tells_reading;
    accesses->lacks_fills |= tally->is_unsure;
    if (use.space == SPACE_LOCAL) return true; // the hardware interleaves the lanes, so the addresses say nothing
    const uint64_t *addresses = record->addresses->of;
    uint64_t aligned[LANES];
    for (unsigned lane = 0; may_fill && lane < LANES; lane++) // the low bits say how much to fill
        aligned[lane] = addresses[lane] & ~(uint64_t)(use.width - 1);
    if (may_fill) addresses = aligned;
    RequestCost cost = is_shared ? bank_cost(addresses, use) : sector_cost(addresses, use);
    tally->units += cost.units;
    tally->bytes += cost.bytes;
    if (cost.units > cost.ideal) count_excess(tally, addresses, use, cost);
    return true;
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    Accesses *accesses = state;
    if (!ARRAY_EXTEND(accesses->by_site, trace->sites.count)) return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++)
        if (record_has_addresses(record) && !record->is_repeat && !count_request(accesses, trace, record)) return false;
    return true;
}

// NULL if the site made no such request.
static const Tally *tally_of(const Accesses *accesses, uint32_t site, Side side) {
    uint32_t first = site < accesses->by_site.count ? accesses->by_site.items[site] : 0;
    const Tally *tally = first ? &accesses->tallies.items[first - 1 + side] : NULL;
    return tally && tally->requests ? tally : NULL;
}

static bool is_plain_global(const Tally *tally) {
    return tally->space == SPACE_GLOBAL && tally->access <= ACCESS_STORE;
}

static Pattern main_pattern(const Tally *tally) {
    Pattern worst = 0;
    for (Pattern pattern = 1; pattern < PATTERNS; pattern++)
        if (tally->excess_by_pattern[pattern] > tally->excess_by_pattern[worst]) worst = pattern;
    return worst;
}

static const char *access_name(const Tally *tally) {
    static const char *const NAMES[][3] = {[ACCESS_LOAD] = {"load", "local load", "generic load"},
                                           [ACCESS_STORE] = {"store", "local store", "generic store"},
                                           [ACCESS_ATOMIC] = {"atomic", "local atomic", "generic atomic"},
                                           [ACCESS_COPY] = {"copy", "copy", "copy"}};
    return NAMES[tally->access][tally->space == SPACE_LOCAL ? 1 : tally->space == SPACE_GENERIC ? 2 : 0];
}

static void add_row(ws_table *table, const InstrTrace *trace, uint32_t site, const Tally *tally) {
    Pattern pattern = main_pattern(tally);
    Cell pattern_name = cell_if(tally->excess, cell_string(PATTERN_WORDS[pattern].name));
    Cell stride = cell_if(tally->excess && pattern == PATTERN_STRIDED, cell_int(tally->stride));
    bool has_cost = tally->space != SPACE_LOCAL;
    if (has_cost && !tally->excess) pattern_name = cell_string("ideal");
    if (tally->space == SPACE_SHARED)
        TABLE_ADD(table, cell_pc(trace, site), cell_string(access_name(tally)), cell_int(tally->requests),
                  cell_int(tally->units), cell_int(tally->excess), pattern_name, stride, SITE_CELLS(trace, site),
                  cell_kernel(trace, site));
    else
        TABLE_ADD(table, cell_pc(trace, site), cell_string(access_name(tally)), cell_int(tally->requests),
                  cell_if(has_cost, cell_int(tally->units)), cell_if(has_cost, cell_int(tally->units - tally->excess)),
                  cell_if(has_cost, cell_int(tally->excess)), cell_if(has_cost, cell_int(tally->bytes)),
                  cell_share(tally->bytes, SECTOR_BYTES * tally->units), pattern_name, stride, SITE_CELLS(trace, site),
                  cell_kernel(trace, site));
}

// `all` is the whole trace's cost on that side. False if the waste is too small to speak of.
static bool add_finding(Finding finding, const InstrTrace *trace, const Group *group, int64_t all, ws_result *result) {
    const Tally *tally = &group->tally;
    enum { NOTABLE_PART = 100, SERIOUS_PART = 4, WASTEFUL_PART = 6 };
    if (tally->space == SPACE_GENERIC || tally->is_unsure || tally->excess * WASTEFUL_PART < tally->units ||
        !tally->excess || tally->excess * NOTABLE_PART < all)
        return false;
    bool is_shared = tally->space == SPACE_SHARED;
    Pattern pattern = main_pattern(tally);
    Words stride = {""}, others = {""};
    if (group->sites > 1)
        snprintf(others.text, sizeof others.text, ", with %u more %s,", group->sites - 1,
                 site_at(trace, group->site)->own_line ? "of that line" : "like it");
    if (pattern == PATTERN_STRIDED) snprintf(stride.text, sizeof stride.text, " by %" PRId64 " bytes", tally->stride);
    finding.code = is_shared ? "bank-conflicts" : "uncoalesced-access";
    finding.severity = tally->excess * SERIOUS_PART >= all ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO;
    finding.advice = is_shared ? PATTERN_WORDS[pattern].shared_remedy : PATTERN_WORDS[pattern].global_remedy;
    result_add_finding(result, finding,
                       "%s%s needs %s %s where %s would do: its addresses are %s%s. The excess is %s of all %s.",
                       site_words(trace, group->site).text, others.text, figure_count(tally->units).text,
                       is_shared ? "wavefronts" : "sectors", figure_count(tally->units - tally->excess).text,
                       PATTERN_WORDS[pattern].name, stride.text, figure_share((double)tally->excess / (double)all).text,
                       is_shared ? "wavefronts" : "sectors");
    return true;
}

typedef struct Tables {
    ws_table *global, *shared, *other, *lines; // all NULL if only the findings are wanted
} Tables;

static void add_tally(Tally *sum, const Tally *part) {
    sum->is_unsure |= part->is_unsure;
    sum->requests += part->requests;
    sum->units += part->units;
    sum->excess += part->excess;
    for (Pattern pattern = 0; pattern < PATTERNS; pattern++)
        sum->excess_by_pattern[pattern] += part->excess_by_pattern[pattern];
}

// Without a line, instructions of one opcode that waste in the same way are taken for an unrolled loop.
static bool add_to_group(Groups *groups, Symbols *keys, const InstrTrace *trace, Group own) {
    const Site *site = site_at(trace, own.site);
    const Tally *tally = &own.tally;
    int64_t key[] = {site->own_line, tally->space, tally->access, site->code, 0, 0, 0};
    if (!site->own_line) {
        key[4] = site->sass == NONE || main_pattern(tally) != PATTERN_STRIDED || !tally->excess
                     ? -1 - (int64_t)own.site
                     : site_sass(trace, own.site)->opcode;
        key[5] = tally->stride;
        key[6] = tally->units / tally->requests;
    }
    uint32_t index = symbols_id(keys, (Text){(const char *)key, sizeof key});
    if (index >= groups->count) return index != NONE && ARRAY_ADD(*groups, own);
    add_tally(&groups->items[index].tally, tally);
    groups->items[index].sites++;
    return true;
}

static bool report_instructions(const Accesses *accesses, const InstrTrace *trace, Side side, Tables tables,
                                Groups *groups) {
    KeyedArray order = {0};
    Symbols keys = {0};
    bool ok = sites_in_order(trace, &order);
    for (size_t i = 0; i < order.count; i++) {
        const Tally *tally = tally_of(accesses, order.items[i].index, side);
        order.items[i].key = tally ? -tally->excess : 0;
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++) {
        uint32_t site = order.items[i].index;
        const Tally *tally = tally_of(accesses, site, side);
        if (!tally) continue;
        ws_table *table = side == SIDE_BANKS ? tables.shared : is_plain_global(tally) ? tables.global : tables.other;
        Finding evidence = {.table = table, .row = table ? ws_table_row_count(table) : 0};
        add_row(table, trace, site, tally);
        ok = tally->space == SPACE_LOCAL || add_to_group(groups, &keys, trace, (Group){*tally, site, 1, evidence});
    }
    ARRAY_FREE(order);
    symbols_free(&keys);
    return ok;
}

static void add_line(ws_table *table, const InstrTrace *trace, const Group *group) {
    const Tally *tally = &group->tally;
    Pattern pattern = main_pattern(tally);
    TABLE_ADD(table, SITE_CELLS(trace, group->site), cell_string(tally->space == SPACE_SHARED ? "shared" : "global"),
              cell_string(access_name(tally)), cell_pc(trace, group->site), cell_int(group->sites),
              cell_int(tally->requests), cell_int(tally->units), cell_int(tally->excess),
              cell_string(tally->excess ? PATTERN_WORDS[pattern].name : "ideal"),
              cell_if(tally->excess && pattern == PATTERN_STRIDED, cell_int(tally->stride)),
              cell_kernel(trace, group->site));
}

// `most_findings` is for each side.
static bool report(const Accesses *accesses, const InstrTrace *trace, Tables tables, size_t most_findings,
                   ws_result *result) {
    Groups groups = {0};
    KeyedArray order = {0};
    int64_t all[SIDES] = {0};
    size_t findings[SIDES] = {0};
    bool ok = true;
    for (Side side = 0; ok && side < SIDES; side++) {
        Groups own = {0};
        ok = report_instructions(accesses, trace, side, tables, &own);
        for (size_t i = 0; ok && i < own.count; i++) {
            all[side] += own.items[i].tally.units;
            ok = ARRAY_ADD(order, (Keyed){-own.items[i].tally.excess, (uint32_t)groups.count}) &&
                 ARRAY_ADD(groups, own.items[i]);
        }
        ARRAY_FREE(own);
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < groups.count; i++) {
        const Group *group = &groups.items[order.items[i].index];
        Side side = group->tally.space == SPACE_SHARED ? SIDE_BANKS : SIDE_SECTORS;
        add_line(tables.lines, trace, group);
        if (findings[side] < most_findings)
            findings[side] += add_finding(group->evidence, trace, group, all[side], result);
    }
    ARRAY_FREE(groups);
    ARRAY_FREE(order);
    return ok;
}

static bool add_totals(const Accesses *accesses, const InstrTrace *trace, ws_table *table) {
    ARRAY(Tally) sums = {0}; // by code, shifted by one so that NONE lands on 0, and by side
    if (!ARRAY_EXTEND(sums, SIDES * (trace->kernels.count + 1))) return false;
    for (uint32_t site = 0; site < trace->sites.count; site++) {
        for (Side side = 0; side < SIDES; side++) {
            const Tally *tally = tally_of(accesses, site, side);
            if (!tally || (side == SIDE_SECTORS && !is_plain_global(tally))) continue;
            Tally *sum = &sums.items[SIDES * (size_t)(uint32_t)(trace->sites.items[site].code + 1) + side];
            sum->units += tally->units;
            sum->excess += tally->excess;
            sum->bytes += tally->bytes;
        }
    }
    for (size_t code = 0; code <= trace->kernels.count; code++) {
        const Tally *global = &sums.items[SIDES * code], *shared = global + SIDE_BANKS;
        if (global->units || shared->units)
            TABLE_ADD(table, code ? cell_text(trace->kernels.items[code - 1].name) : CELL_UNKNOWN,
                      cell_int(global->units), cell_int(global->excess),
                      cell_share(global->bytes, SECTOR_BYTES * global->units), cell_int(shared->units),
                      cell_int(shared->excess));
    }
    ARRAY_FREE(sums);
    return true;
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    const Accesses *accesses = state;
    ws_table *totals = result_add_table(result, &KERNELS);
    bool has_lines = trace->own_lines.by_id.count;
    Tables tables = {.lines = has_lines ? result_add_table(result, &LINES) : NULL};
    tables.global = result_add_table(result, has_lines ? &HIDDEN_GLOBAL : &GLOBAL);
    tables.shared = result_add_table(result, has_lines ? &HIDDEN_SHARED : &SHARED);
    tables.other = result_add_table(result, has_lines ? &HIDDEN_OTHER : &OTHER);
    if (accesses->lacks_fills)
        table_add_note(totals, "Some copies may fill lanes with zeros, which read nothing. The trace does not say "
                               "which, so their waste is not judged.");
    if (accesses->lacks_opcodes)
        table_add_note(totals,
                       "Some addresses are left out, since the trace does not say which instruction used them.");
    else if (!accesses->tallies.count)
        table_add_note(totals, "The trace holds no addresses; `trace -i mem_addr_trace` records them.");
    if (accesses->lacks_masks)
        table_add_note(totals, "Some records have no lane mask; their lanes are assumed to be active, unless a global "
                               "address is 0.");
    return add_totals(accesses, trace, totals) && report(accesses, trace, tables, 3, result);
}

static bool finish_briefly(void *state, const InstrTrace *trace, ws_result *result) {
    return report(state, trace, (Tables){0}, 1, result);
}

static void release(void *state) {
    Accesses *accesses = state;
    ARRAY_FREE(accesses->by_site);
    ARRAY_FREE(accesses->tallies);
}

const InstrPass ACCESS_COSTS = {sizeof(Accesses), feed, finish, release, WANTS_ADDRESSES | WANTS_LINES};
const InstrPass ACCESS_FINDINGS = {sizeof(Accesses), feed, finish_briefly, release,
                                   WANTS_ADDRESSES | WANTS_SAVED_LINES};
