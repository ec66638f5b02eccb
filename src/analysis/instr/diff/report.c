// The differences between two runs, the earliest place in the program first.
#include <inttypes.h>

#include "analysis/instr/diff/diff.h"
#include "analysis/instr/places.h"

static const Column TOTAL_COLUMNS[] = {
    {"warps", WS_TYPE_COUNT, "warps", 0},
    {"differing_warps", WS_TYPE_COUNT, "of them differ", 0},
    {"a_instructions", WS_TYPE_COUNT, "instructions in A", 0},
    {"b_instructions", WS_TYPE_COUNT, "in B", 0},
};
static const TableKind TOTALS = {"compared", "Compared", COLUMNS(TOTAL_COLUMNS), LAYOUT_FACTS, 0};

static const Column DIFFERENCE_COLUMNS[] = {
    {"warp", WS_TYPE_ID, "warp", 0},
    {"step", WS_TYPE_COUNT, "step", 0},
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"lane", WS_TYPE_ID, "lane", 0},
    {"kind", WS_TYPE_TEXT, "differs in", 0},
    {"register", WS_TYPE_TEXT, "register", COLUMN_OPTIONAL},
    {"a", WS_TYPE_ADDRESS, "A", 0},
    {"b", WS_TYPE_ADDRESS, "B", 0},
    SITE_COLUMNS("", "source", "instruction"),
    {"pc_cause", WS_TYPE_ADDRESS, "after", COLUMN_OPTIONAL},
    SITE_COLUMNS("_cause", NULL, NULL),
    {"launch", WS_TYPE_ID, NULL, 0},
    KERNEL_COLUMN,
};
static const TableKind DIFFERENCES = {"first_differences", "First difference in each warp", COLUMNS(DIFFERENCE_COLUMNS),
                                      LAYOUT_GRID, 12};

static const char *const KIND_NAMES[] = {
    [DIFFERENCE_PATH] = "path",         [DIFFERENCE_LANES] = "lanes",     [DIFFERENCE_END] = "end",
    [DIFFERENCE_REGISTER] = "register", [DIFFERENCE_ADDRESS] = "address", [DIFFERENCE_MEMORY] = "memory",
};

typedef struct Row {
    const WarpDifference *difference;
    const InstrTrace *trace; // that has the site
    uint32_t site, launch;
    uint64_t pc;
    int64_t warp;
} Row;

// The end of a trace says less than a difference within it.
static int earliest_first(const void *left, const void *right) {
    const Row *a = left, *b = right;
    int ends = COMPARE(a->difference->what.kind == DIFFERENCE_END, b->difference->what.kind == DIFFERENCE_END);
    if (a->launch != b->launch) return COMPARE(a->launch, b->launch);
    if (ends || a->pc != b->pc) return ends ? ends : COMPARE(a->pc, b->pc);
    return a->difference->step != b->difference->step ? COMPARE(a->difference->step, b->difference->step)
                                                      : COMPARE(a->warp, b->warp);
}

// The writer of a register, or the instruction before a change of course.
static uint32_t cause_of(const WarpDifference *difference) {
    DifferenceKind kind = difference->what.kind;
    return kind == DIFFERENCE_REGISTER  ? difference->what.writer
           : kind < DIFFERENCE_REGISTER ? difference->before
                                        : NONE;
}

static void add_row(ws_table *table, const InstrDiff *diff, const Row *row) {
    const WarpDifference *difference = row->difference;
    const ValueDifference *what = &difference->what;
    bool has_places = what->kind == DIFFERENCE_PATH || what->kind == DIFFERENCE_END;
    RegisterName name = register_name(what->number);
    uint32_t cause = cause_of(difference);
    TABLE_ADD(table, cell_int(row->warp), cell_int(difference->step), cell_pc(row->trace, row->site),
              cell_if(what->kind >= DIFFERENCE_REGISTER, cell_int(what->lane)), cell_string(KIND_NAMES[what->kind]),
              cell_if(what->kind == DIFFERENCE_REGISTER && what->number < REGISTER_NUMBERS, cell_string(name.text)),
              has_places ? cell_pc(diff->traces[0], difference->sites[0]) : cell_uint(what->values[0]),
              has_places ? cell_pc(diff->traces[1], difference->sites[1]) : cell_uint(what->values[1]),
              SITE_CELLS(row->trace, row->site), cell_pc(diff->traces[0], cause), SITE_CELLS(diff->traces[0], cause),
              cell_launch(row->trace, row->launch), cell_kernel(row->trace, row->site));
}

static void describe(const InstrDiff *diff, const Row *row, Buffer *out) {
    const WarpDifference *difference = row->difference;
    const ValueDifference *what = &difference->what;
    uint32_t cause = cause_of(difference);
    if (what->kind == DIFFERENCE_PATH) {
        buffer_format(out, "A goes there and B to %s", site_place(diff->traces[1], difference->sites[1]).text);
    } else if (what->kind == DIFFERENCE_END) {
        buffer_format(out, "only %s goes on", difference->sites[0] == NONE ? "B" : "A");
    } else {
        if (what->kind == DIFFERENCE_LANES)
            buffer_string(out, "the mask of active lanes");
        else if (what->kind == DIFFERENCE_REGISTER)
            buffer_format(out, "lane %u's %s", what->lane,
                          what->number < REGISTER_NUMBERS ? register_name(what->number).text : "register");
        else
            buffer_format(out, "lane %u's %s", what->lane,
                          what->kind == DIFFERENCE_ADDRESS ? "address" : "value in memory");
        buffer_format(out, " is 0x%" PRIx64 " in A and 0x%" PRIx64 " in B", what->values[0], what->values[1]);
    }
    if (cause != NONE)
        buffer_format(out, ", %s %s", what->kind == DIFFERENCE_REGISTER ? "as written by" : "after",
                      site_words(diff->traces[0], cause).text);
}

static void add_finding(const InstrDiff *diff, const Row *rows, size_t count, ws_table *table, ws_result *result) {
    int64_t there = 0;
    for (size_t i = 0; i < count; i++)
        there += rows[i].launch == rows->launch && rows[i].pc == rows->pc;
    Buffer text = {0};
    describe(diff, rows, &text);
    result_add_finding(
        result, (Finding){"first-difference", WS_SEVERITY_ERROR, .table = table},
        "The earliest place in the program where the runs differ is %s, for %s warp%s: at step %s of warp %" PRId64
        ", %.*s.",
        site_words(rows->trace, rows->site).text, figure_count(there).text, plural(there),
        figure_count(rows->difference->step).text, rows->warp, TEXT_ARGS(buffer_view(&text)));
    result->failed |= text.failed;
    buffer_free(&text);
}

static bool is_same_code(const InstrTrace *a, const InstrTrace *b) {
    for (size_t launch = 0; launch < MIN(a->launches.count, b->launches.count); launch++) {
        const Kernel *one = launch_kernel(a, launch), *other = launch_kernel(b, launch);
        if (one && other && !(text_equal(one->checksum, other->checksum) && text_equal(one->name, other->name)))
            return false;
    }
    return true;
}

static void add_notes(const InstrDiff *diff, ws_table *table) {
    const InstrTrace *a = diff->traces[0], *b = diff->traces[1];
    if (!diff->differences.count && diff->warps) table_add_note(table, "No warp differs.");
    if (!is_same_code(a, b))
        table_add_note(table, "The two runs are of different code, so equal pcs need not be the same instruction.");
    if (instr_has_every_instruction(a) != instr_has_every_instruction(b))
        table_add_note(
            table, "Only one of the traces holds every instruction, so their steps do not match; trace both alike.");
    if (!(a->kinds & b->kinds & (BIT(RECORD_REGISTERS) | BIT(RECORD_VALUES))))
        table_add_note(table,
                       "Values are not in both traces, so they are not compared; `trace -i reg_trace` records them.");
    if (diff->excused)
        table_add_note(table, "In %s instruction%s, differences were put down to moved buffers or to the clock.",
                       figure_count(diff->excused).text, plural(diff->excused));
}

bool instr_diff_report(InstrDiff *diff, ws_result *result) {
    ARRAY(Row) rows = {0};
    if (!ARRAY_RESERVE(rows, diff->differences.count)) return false;
    GridGuess guesses[2] = {instr_guess_grid(diff->traces[0]), instr_guess_grid(diff->traces[1])};
    for (; rows.count < diff->differences.count; rows.count++) {
        const WarpDifference *difference = &diff->differences.items[rows.count];
        const InstrTrace *namer = diff->traces[difference->side];
        int side = difference->sites[0] == NONE;
        rows.items[rows.count] = (Row){difference,
                                       diff->traces[side],
                                       difference->sites[side],
                                       instr_warp(namer, difference->slot).launch,
                                       site_at(diff->traces[side], difference->sites[side])->pc,
                                       instr_grid_warp(namer, &guesses[difference->side], difference->slot)};
    }
    ARRAY_SORT(rows, earliest_first);
    ws_table *totals = result_add_table(result, &TOTALS), *table = result_add_table(result, &DIFFERENCES);
    TABLE_ADD(totals, cell_int(diff->warps), cell_uint(rows.count), cell_int(diff->executions[0]),
              cell_int(diff->executions[1]));
    add_notes(diff, totals);
    for (size_t i = 0; i < rows.count; i++)
        add_row(table, diff, &rows.items[i]);
    if (rows.count) add_finding(diff, rows.items, rows.count, table, result);
    ARRAY_FREE(rows);
    return true;
}
