// What each warp executed between its reads of the clock.
#include "analysis/instr/places.h"
#include "instr/regions.h"

static const Column REGION_COLUMNS[] = {
    {"warp", WS_TYPE_ID, "warp", 0},
    {"region", WS_TYPE_ID, "region", 0},
    {"instruction", WS_TYPE_TEXT, "instruction", COLUMN_FLEXIBLE},
    {"count", WS_TYPE_COUNT, "count", 0},
    {"launch", WS_TYPE_ID, "launch", COLUMN_OPTIONAL},
};
static const TableKind REGIONS = {"regions", "Regions", COLUMNS(REGION_COLUMNS), LAYOUT_GRID, 30};

typedef struct Line {
    Text mnemonic;
    uint64_t count;
} Line;

// Opcodes are shifted by one, so that 0 can stand for a record without SASS.
static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    for (size_t i = 0; i < batch.count; i++) {
        const InstrRecord *record = &batch.records[i];
        const Sass *sass = record_sass(trace, record);
        if (record->is_execution &&
            !regions_add(state, record->warp_slot, sass ? sass->opcode + 1 : 0, sass && sass->reads_clock))
            return false;
    }
    return true;
}

static bool close_the_rest(Regions *regions, const InstrTrace *trace) {
    KeyedArray order = {0};
    bool ok = warps_in_order(trace, regions->by_warp.count, &order);
    for (size_t i = 0; ok && i < order.count; i++)
        ok = regions_close(regions, order.items[i].index);
    ARRAY_FREE(order);
    return ok;
}

static int by_mnemonic(const void *left, const void *right) {
    return text_compare(((const Line *)left)->mnemonic, ((const Line *)right)->mnemonic);
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    Regions *regions = state;
    GridGuess guess = instr_guess_grid(trace);
    ARRAY(Line) lines = {0};
    if (!close_the_rest(regions, trace) || !ARRAY_RESERVE(lines, trace->opcodes.by_id.count + 1)) return false;
    ws_table *table = result_add_table(result, &REGIONS);
    for (size_t at = 0; at < regions->closed.count;) {
        RegionCount first = regions->closed.items[at];
        for (lines.count = 0; at < regions->closed.count; at++) {
            const RegionCount *row = &regions->closed.items[at];
            if (row->warp != first.warp || row->region != first.region) break;
            lines.items[lines.count++] =
                (Line){row->opcode ? symbols_text(&trace->opcodes, row->opcode - 1) : TEXT("UNKNOWN"), row->count};
        }
        ARRAY_SORT(lines, by_mnemonic);
        for (size_t i = 0; i < lines.count; i++)
            TABLE_ADD(table, cell_int(instr_grid_warp(trace, &guess, first.warp)), cell_int(first.region),
                      cell_text(lines.items[i].mnemonic), cell_uint(lines.items[i].count),
                      cell_launch(trace, instr_warp(trace, first.warp).launch));
    }
    if (!regions->closed.count)
        table_add_note(table, "No warp read the clock (CS2R from SR_CLOCKLO), so there are no regions.");
    ARRAY_FREE(lines);
    return true;
}

static void release(void *state) {
    regions_free(state);
}

const InstrPass REGION_HISTOGRAM = {sizeof(Regions), feed, finish, release};
