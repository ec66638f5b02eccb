// FLOPs, bytes and the rates achieved, for the operators whose shapes tell them.
#include "analysis/timeline/ops.h"
#include "timeline/operator_inputs.h"

static const Column ARITHMETIC_COLUMNS[] = {
    {"time_ns", WS_TYPE_TIME, "time", 0},
    {"calls", WS_TYPE_COUNT, "calls", 0},
    {"flops", WS_TYPE_QUANTITY, NULL, 0},
    {"flops_per_second", WS_TYPE_QUANTITY, "FLOP/s", 0},
    {"bytes", WS_TYPE_BYTES, NULL, 0},
    {"bytes_per_second", WS_TYPE_QUANTITY, "bytes/s", COLUMN_OPTIONAL},
    {"type", WS_TYPE_TEXT, "type", COLUMN_OPTIONAL},
    {"name", WS_TYPE_TEXT, "operator", COLUMN_FLEXIBLE},
    {"shapes", WS_TYPE_TEXT, "shapes", COLUMN_FLEXIBLE},
};
static const TableKind ARITHMETIC = {"arithmetic", "Arithmetic", COLUMNS(ARITHMETIC_COLUMNS), LAYOUT_GRID, 10};

// The calls of one operator with the same inputs.
typedef struct Row {
    Text name, inputs;
    uint32_t slice; // of any of them
    int64_t calls, time;
} Row;

typedef struct Sheet {
    ARRAY(Row) rows;
    Map row_index;
    size_t untimed;
} Sheet;

static bool add_call(Sheet *sheet, const Timeline *timeline, uint32_t slice, int64_t time) {
    uint32_t inputs = slice_names_get(&timeline->slices.inputs, slice);
    uint64_t key = key_pair(inputs, timeline->slices.name.items[slice]);
    uint32_t row = map_get(&sheet->row_index, key);
    if (row == NONE) {
        row = (uint32_t)sheet->rows.count;
        if (!ARRAY_ADD(sheet->rows, (Row){slice_name(timeline, slice), timeline_text(timeline, inputs), slice}) ||
            !map_put(&sheet->row_index, key, row))
            return false;
    }
    sheet->rows.items[row].calls++;
    sheet->rows.items[row].time = add_saturating(sheet->rows.items[row].time, time);
    return true;
}

// A call counts only if all of its device work is in the part, or else its rate would be too high.
static bool gather(Sheet *sheet, Operators *operators, const Part *part, const DeviceTimes *times) {
    const Timeline *timeline = operators->timeline;
    DeviceTimes whole_times = {0};
    ARRAY(bool) has_cost = {0};
    bool has_device = part->all_activities.count > 0,
         ok = ARRAY_EXTEND(has_cost, timeline->names.by_id.count) &&
              (part->is_whole || device_times_find(&whole_times, operators, &part->all_activities));
    for (uint32_t name = 0; name < has_cost.count; name++)
        has_cost.items[name] = operator_has_cost(timeline_text(timeline, name));
    for (size_t i = 0; ok && !operators->are_ranges && i < operators->nesting.order.count; i++) {
        uint32_t slice = operators->nesting.order.items[i];
        if (!has_cost.items[timeline->slices.name.items[slice]]) continue;
        int64_t time = times->items[slice], whole = part->is_whole ? time : whole_times.items[slice];
        if (whole ? time == whole : !has_device && part_holds_host_slice(part, slice))
            ok = add_call(sheet, timeline, slice, has_device ? time : slice_duration(timeline, slice));
        else
            sheet->untimed += !whole && part_holds_host_slice(part, slice);
    }
    ARRAY_FREE(whole_times);
    ARRAY_FREE(has_cost);
    return ok;
}

static int longest_first(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->time != b->time) return COMPARE(b->time, a->time);
    return text_equal(a->name, b->name) ? text_compare(a->inputs, b->inputs) : text_compare(a->name, b->name);
}

static int64_t for_all_calls(int64_t amount, int64_t calls) {
    return amount < 0 || __builtin_mul_overflow(amount, calls, &amount) ? -1 : amount;
}

bool add_arithmetic(Operators *operators, const Part *part, const DeviceTimes *times, ShapeNames *names,
                    ws_result *result) {
    ws_table *table = result_add_table(result, &ARITHMETIC);
    Sheet sheet = {0};
    Buffer scratch = {0};
    int64_t unknown = 0;
    bool ok = gather(&sheet, operators, part, times);
    ARRAY_SORT(sheet.rows, longest_first);
    for (size_t i = 0; ok && i < sheet.rows.count; i++) {
        const Row *row = &sheet.rows.items[i];
        OperatorCost cost = operator_cost(row->name, operator_inputs_read(row->inputs, &scratch));
        int64_t flops = for_all_calls(cost.flops, row->calls), bytes = for_all_calls(cost.bytes, row->calls);
        uint32_t shape = shape_of(names, operators->timeline, row->slice);
        ok = shape != NONE && !scratch.failed;
        unknown += flops < 0 ? row->calls : 0;
        if (ok && flops >= 0)
            TABLE_ADD(table, cell_sum(row->time), cell_int(row->calls), cell_int(flops), cell_rate(flops, row->time),
                      cell_known(bytes), cell_rate(bytes, row->time),
                      cell_if(cost.type.length > 0, cell_text(cost.type)), cell_text(row->name),
                      cell_shape(names, shape));
    }
    if (unknown)
        table_add_note(table,
                       "No FLOPs for %lld calls: they need record_shapes=True, and convolutions and attention the "
                       "argument values that later versions of PyTorch record with it.",
                       (long long)unknown);
    if (sheet.untimed && operators->timeline->slices.inputs.count)
        table_add_note(table, "Calls left out of the arithmetic for having no device time: %zu.", sheet.untimed);
    if (table && table->cells.count && !part->all_activities.count)
        table_add_note(table, "These are times on the host.");
    buffer_free(&scratch);
    map_free(&sheet.row_index);
    ARRAY_FREE(sheet.rows);
    return ok;
}
