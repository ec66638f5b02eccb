// Addresses that are wrong by themselves: outside the block's shared memory, or no multiple of their width.
#include <inttypes.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "instr/memory_use.h"

static const Column FAULT_COLUMNS[] = {
    {"fault", WS_TYPE_TEXT, "fault", 0},
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"count", WS_TYPE_COUNT, "lanes", 0},
    {"address", WS_TYPE_ADDRESS, "address", 0},
    {"bytes", WS_TYPE_BYTES, "width", COLUMN_OPTIONAL},
    {"launch", WS_TYPE_ID, NULL, 0},
    {"warp", WS_TYPE_ID, "warp", COLUMN_OPTIONAL},
    {"lane", WS_TYPE_ID, "lane", COLUMN_OPTIONAL},
    SITE_COLUMNS("", "source", "instruction"),
    KERNEL_COLUMN,
};
static const TableKind FAULTS = {"address_faults", "Wrong addresses", COLUMNS(FAULT_COLUMNS), LAYOUT_GRID, 8};

typedef enum FaultKind { FAULT_OUTSIDE, FAULT_MISALIGNED, FAULT_KINDS } FaultKind;

static const char *const CODES[FAULT_KINDS] = {"out-of-bounds", "misaligned-access"};

// The witness is the least, so that the order of the records does not show.
typedef struct Fault {
    int64_t lanes;
    uint64_t address;
    uint32_t launch, slot, bytes;
    uint8_t lane;
} Fault;

typedef struct Faults {
    ARRAY(Fault) all;
    Map index; // by site and kind
} Faults;

static bool is_less(const Fault *a, const Fault *b, const InstrTrace *trace) {
    if (a->launch != b->launch) return a->launch < b->launch;
    if (a->address != b->address) return a->address < b->address;
    WarpName one = instr_warp(trace, a->slot), other = instr_warp(trace, b->slot);
    if (cta_key(one.cta) != cta_key(other.cta)) return cta_key(one.cta) < cta_key(other.cta);
    return key_pair(one.number, a->lane) < key_pair(other.number, b->lane);
}

static bool note(Faults *faults, const InstrTrace *trace, const InstrRecord *record, FaultKind kind, unsigned lane,
                 uint64_t address, uint32_t bytes) {
    Fault own = {1, address, record->launch, record->warp_slot, bytes, (uint8_t)lane};
    uint32_t index = map_get(&faults->index, key_pair(record->site, kind));
    if (index == NONE)
        return ARRAY_ADD(faults->all, own) &&
               map_put(&faults->index, key_pair(record->site, kind), (uint32_t)faults->all.count - 1);
    Fault *fault = &faults->all.items[index];
    own.lanes = ++fault->lanes;
    if (is_less(&own, fault, trace)) *fault = own;
    return true;
}

static bool is_outside(SharedBounds bounds, uint64_t address, uint32_t bytes) {
    // The system uses the start of its kilobyte, and a negative index reaches the end.
    return address + bytes > bounds.end || (address < bounds.first && address >= bounds.first / 2);
}

static bool check_request(Faults *faults, const InstrTrace *trace, const InstrRecord *record) {
    MemoryUse use = memory_use(trace, record);
    const Sass *sass = record_sass(trace, record);
    const uint64_t *addresses = record->addresses->of;
    if (!use.space || !sass || !record->has_mask) return true;
    // A copy that fills the rest with zeros keeps its length in the low bits, and one that reads nothing needs no
    // address.
    uint64_t low_bits = use.space == SPACE_GLOBAL && sass->may_fill ? 0 : use.width - 1, all = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        all |= addresses[lane];
    FOR_EACH_LANE (lane, all & low_bits ? use.lanes : 0) {
        uint64_t address = use.space == SPACE_SHARED ? addresses[lane] % SHARED_WINDOW : addresses[lane];
        if (address & low_bits && !note(faults, trace, record, FAULT_MISALIGNED, lane, address, use.width))
            return false;
    }
    if (use.space != SPACE_SHARED) return true;
    SharedBounds bounds = kernel_shared_bounds(launch_kernel(trace, record->launch));
    FOR_EACH_LANE (lane, use.lanes)
        if (is_outside(bounds, addresses[lane] % SHARED_WINDOW, use.width) &&
            !note(faults, trace, record, FAULT_OUTSIDE, lane, addresses[lane] % SHARED_WINDOW, use.width))
            return false;
    return true;
}

static bool check_copy(Faults *faults, const InstrTrace *trace, const InstrRecord *record) {
    uint32_t address = record->copy->address % SHARED_WINDOW, bytes = record->copy->bytes;
    return !bytes || !is_outside(kernel_shared_bounds(launch_kernel(trace, record->launch)), address, bytes) ||
           note(faults, trace, record, FAULT_OUTSIDE, first_lane(record->mask), address, bytes);
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        if (!record->detail || !record->mask) continue;
        if (record_has_addresses(record) && !record->is_repeat && !check_request(state, trace, record)) return false;
        if (record->kind == RECORD_TMA && !check_copy(state, trace, record)) return false;
    }
    return true;
}

static void add_finding(Finding finding, FaultKind kind, uint32_t site, const Fault *fault, int64_t warp,
                        const InstrTrace *trace, ws_result *result) {
    Buffer text = {0};
    buffer_format(&text, "%s ", site_words(trace, site).text);
    if (kind == FAULT_MISALIGNED) {
        finding.advice =
            "A GPU stops the kernel with \"misaligned address\". Check casts to wider types, the offsets into a "
            "buffer, and the alignment of shared arrays (alignas).";
        buffer_format(&text, "uses an address that is no multiple of its %u bytes", fault->bytes);
    } else {
        const Kernel *kernel = launch_kernel(trace, fault->launch);
        finding.advice = "Check the index, and the size of dynamic shared memory that the launch asks for.";
        buffer_format(&text, "reaches %s the block's %s bytes of shared memory",
                      fault->address < kernel_shared_bounds(kernel).first ? "below" : "beyond",
                      figure_count(kernel ? MAX(kernel->shared_bytes, 0) : 0).text);
    }
    result_add_finding(result, finding,
                       "%.*s, %s time%s; one case is lane %u of warp %" PRId64 " at address 0x%" PRIx64 ".",
                       TEXT_ARGS(buffer_view(&text)), figure_count(fault->lanes).text, plural(fault->lanes),
                       fault->lane, warp, fault->address);
    result->failed |= text.failed;
    buffer_free(&text);
}

// Sums the faults of each source line into those of its first instruction, and keeps only those.
static bool group_by_line(Faults *faults, const InstrTrace *trace, FaultKind kind, KeyedArray *order) {
    Map by_line = {0};
    size_t count = 0;
    bool ok = sites_in_order(trace, order);
    for (size_t i = 0; ok && i < order->count; i++) {
        uint32_t site = order->items[i].index, index = map_get(&faults->index, key_pair(site, kind));
        if (index == NONE) continue;
        uint32_t first = map_get(&by_line, site_line_key(trace, site));
        if (first != NONE) {
            faults->all.items[first].lanes += faults->all.items[index].lanes;
            continue;
        }
        order->items[count++] = (Keyed){index, site};
        ok = map_put(&by_line, site_line_key(trace, site), index);
    }
    order->count = count;
    map_free(&by_line);
    return ok;
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    enum { MOST_FINDINGS = 3 };
    Faults *faults = state;
    ws_table *table = result_add_table(result, &FAULTS);
    GridGuess guess = instr_guess_grid(trace);
    bool ok = true;
    for (FaultKind kind = 0; ok && faults->all.count && kind < FAULT_KINDS; kind++) {
        KeyedArray order = {0};
        ok = group_by_line(faults, trace, kind, &order);
        for (size_t i = 0; ok && i < order.count; i++) {
            const Fault *fault = &faults->all.items[order.items[i].key];
            uint32_t site = order.items[i].index;
            int64_t warp = instr_grid_warp(trace, &guess, fault->slot);
            Finding finding = {CODES[kind], WS_SEVERITY_ERROR, .table = table,
                               .row = table ? ws_table_row_count(table) : 0};
            TABLE_ADD(table, cell_string(CODES[kind]), cell_pc(trace, site), cell_int(fault->lanes),
                      cell_uint(fault->address), cell_int(fault->bytes), cell_launch(trace, fault->launch),
                      cell_int(warp), cell_int(fault->lane), SITE_CELLS(trace, site), cell_kernel(trace, site));
            if (i < MOST_FINDINGS) add_finding(finding, kind, site, fault, warp, trace, result);
        }
        ARRAY_FREE(order);
    }
    return ok;
}

static void release(void *state) {
    Faults *faults = state;
    ARRAY_FREE(faults->all);
    map_free(&faults->index);
}

const InstrPass ADDRESS_FAULTS = {sizeof(Faults), feed, finish, release,
                                  WANTS_ADDRESSES | WANTS_BULK_COPIES | WANTS_LINES};
