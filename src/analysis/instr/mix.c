// What was launched, how much ran, how full the warps were, and which opcodes.
#include <inttypes.h>

#include "analysis/instr/places.h"
#include "base/cxx_name.h"

static const Column LAUNCH_COLUMNS[] = {
    {"short_name", WS_TYPE_TEXT, "kernel", COLUMN_FLEXIBLE | COLUMN_OPTIONAL},
    {"launch", WS_TYPE_ID, "launch", COLUMN_OPTIONAL},
    {"grid", WS_TYPE_TEXT, "grid", COLUMN_OPTIONAL},
    {"block", WS_TYPE_TEXT, "block", COLUMN_OPTIONAL},
    {"registers", WS_TYPE_COUNT, "registers", COLUMN_OPTIONAL},
    {"shared_bytes", WS_TYPE_BYTES, "shared memory", COLUMN_OPTIONAL},
    {"grid_warps", WS_TYPE_COUNT, "warps in grid", COLUMN_OPTIONAL},
    {"warp_instructions", WS_TYPE_COUNT, "instructions", COLUMN_GRID_ONLY},
    {"checksum", WS_TYPE_TEXT, NULL, 0},
    {"name", WS_TYPE_TEXT, NULL, 0},
};
static const TableKind LAUNCHES = {"launches", "Launches", COLUMNS(LAUNCH_COLUMNS), LAYOUT_FACTS, 10};

static const Column TOTALS_COLUMNS[] = {
    {"warps", WS_TYPE_COUNT, "warps", 0},
    {"warp_instructions", WS_TYPE_COUNT, "warp instructions", 0},
    {"thread_instructions", WS_TYPE_COUNT, "thread instructions", 0},
    {"lane_efficiency", WS_TYPE_SHARE, "lane efficiency", 0},
};
static const TableKind TOTALS = {"totals", "Totals", COLUMNS(TOTALS_COLUMNS), LAYOUT_FACTS, 0};

static const Column OPCODE_COLUMNS[] = {
    {"opcode", WS_TYPE_TEXT, "opcode", COLUMN_FLEXIBLE},
    {"count", WS_TYPE_COUNT, "count", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"lane_efficiency", WS_TYPE_SHARE, "lane efficiency", COLUMN_OPTIONAL},
};
static const TableKind OPCODES = {"opcodes", "Opcodes", COLUMNS(OPCODE_COLUMNS), LAYOUT_GRID, 15};

typedef struct Tally {
    int64_t executions, lanes, masked; // `masked` executions had their lanes recorded
    Text opcode;
} Tally;

typedef ARRAY(Tally) Tallies;

typedef struct Mix {
    Tallies by_sass; // shifted by one, so that NONE lands on 0
    ARRAY(int64_t) by_launch;
    ARRAY(uint32_t) warps_seen; // a bit for each slot
} Mix;

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    Mix *mix = state;
    if (!ARRAY_EXTEND(mix->by_sass, trace->sass.count + 1) || !ARRAY_EXTEND(mix->by_launch, trace->launches.count) ||
        !ARRAY_EXTEND(mix->warps_seen, trace->pages.count))
        return false;
    for (size_t i = 0; i < batch.count; i++) {
        const InstrRecord *record = &batch.records[i];
        if (!record->is_execution) continue;
        Tally *tally = &mix->by_sass.items[(uint32_t)(record->sass + 1)];
        tally->executions++;
        tally->lanes += lane_count(record->mask);
        tally->masked += record->has_mask;
        mix->by_launch.items[record->launch]++;
        mix->warps_seen.items[record->warp_slot / WARPS_PER_PAGE] |= 1U << record->warp_slot % WARPS_PER_PAGE;
    }
    return true;
}

static Cell cell_dimensions(const Kernel *kernel, const uint64_t size[3], Buffer *text) {
    text->length = 0;
    buffer_format(text, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, size[0], size[1], size[2]);
    return cell_if(kernel->has_geometry, cell_text(buffer_view(text)));
}

static bool add_launches(const Mix *mix, const InstrTrace *trace, ws_result *result) {
    static const Kernel UNKNOWN = {.registers = -1, .shared_bytes = -1};
    ws_table *table = result_add_table(result, &LAUNCHES);
    Buffer name = {0}, grid_text = {0}, block_text = {0};
    for (size_t i = 0; i < trace->launches.count; i++) {
        const Kernel *kernel = launch_kernel(trace, i) ? launch_kernel(trace, i) : &UNKNOWN;
        name.length = 0;
        if (kernel->name.data) cxx_short_name(&name, kernel->name);
        Cell grid = cell_dimensions(kernel, kernel->grid, &grid_text),
             block = cell_dimensions(kernel, kernel->block, &block_text);
        TABLE_ADD(table, cell_if(kernel->name.data, cell_text(buffer_view(&name))), cell_launch(trace, (uint32_t)i),
                  grid, block, cell_if(kernel->registers >= 0, cell_int(kernel->registers)),
                  cell_if(kernel->shared_bytes >= 0, cell_int(kernel->shared_bytes)),
                  cell_if(kernel_warps(kernel), cell_uint(kernel_warps(kernel))),
                  cell_if(mix->by_launch.items[i], cell_int(mix->by_launch.items[i])), cell_text(kernel->checksum),
                  cell_text(kernel->name));
    }
    if (trace->launches.count && !trace->kernels.count)
        table_add_note(table, "The trace has no header, so the kernel and its grid are not known.");
    bool ok = !name.failed && !grid_text.failed && !block_text.failed;
    buffer_free(&name);
    buffer_free(&grid_text);
    buffer_free(&block_text);
    return ok;
}

static void add_tally(Tally *sum, const Tally *part) {
    sum->executions += part->executions;
    sum->lanes += part->lanes;
    sum->masked += part->masked;
}

static Cell cell_lane_efficiency(const Tally *tally) {
    return cell_if(tally->masked, cell_share(tally->lanes, LANES * tally->executions));
}

static void add_totals(const Mix *mix, const InstrTrace *trace, const Tally *all, ws_result *result) {
    int64_t warps = 0;
    for (size_t page = 0; page < mix->warps_seen.count; page++)
        warps += __builtin_popcount(mix->warps_seen.items[page]);
    ws_table *table = result_add_table(result, &TOTALS);
    TABLE_ADD(table, cell_int(warps), cell_int(all->executions), cell_int(all->lanes), cell_lane_efficiency(all));
    if (!all->executions) table_add_note(table, "The trace holds no executed instructions.");
    if (all->masked < all->executions)
        table_add_note(table, "%s no lane mask; all 32 lanes are assumed to be active.",
                       all->masked ? "Some records have" : "The records have");
    if (trace->uninterpreted)
        table_add_note(table, "Observations of a capture plan are records, but do not count as instructions.");
}

static int most_executed_first(const void *left, const void *right) {
    const Tally *a = left, *b = right;
    return a->executions != b->executions ? COMPARE(b->executions, a->executions) : text_compare(a->opcode, b->opcode);
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    Mix *mix = state;
    Tallies by_opcode = {0};
    Tally all = {0};
    if (trace->is_code) return true;
    if (!feed(mix, trace, (InstrBatch){0}) || !ARRAY_EXTEND(by_opcode, trace->opcodes.by_id.count + 1)) return false;
    for (size_t i = 0; i < mix->by_sass.count; i++) {
        Tally *tally = &by_opcode.items[i ? trace->sass.items[i - 1].opcode + 1 : 0];
        if (i) tally->opcode = trace->sass.items[i - 1].mnemonic;
        add_tally(tally, &mix->by_sass.items[i]);
        add_tally(&all, &mix->by_sass.items[i]);
    }
    ARRAY_SORT(by_opcode, most_executed_first);
    bool ok = add_launches(mix, trace, result);
    add_totals(mix, trace, &all, result);
    ws_table *table = result_add_table(result, &OPCODES);
    for (const Tally *tally = by_opcode.items; tally < by_opcode.items + by_opcode.count && tally->executions; tally++)
        TABLE_ADD(table, cell_text(tally->opcode), cell_int(tally->executions),
                  cell_share(tally->executions, all.executions), cell_lane_efficiency(tally));
    if (mix->by_sass.items[0].executions) table_add_note(table, "Some records have no SASS, and no header lists it.");
    note_unknown_opcodes(trace, table);
    ARRAY_FREE(by_opcode);
    return ok;
}

static void release(void *state) {
    Mix *mix = state;
    ARRAY_FREE(mix->by_sass);
    ARRAY_FREE(mix->by_launch);
    ARRAY_FREE(mix->warps_seen);
}

const InstrPass INSTRUCTION_MIX = {sizeof(Mix), feed, finish, release};
