// Host and device time by operator. Self device times add up to the summed time of all activities.
#include "analysis/timeline/ops.h"

#include "timeline/backward.h"
#include "timeline/naming.h"

static const Column OPERATOR_COLUMNS[] = {
    {"self_device_ns", WS_TYPE_TIME, "self device", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"total_device_ns", WS_TYPE_TIME, "total", COLUMN_OPTIONAL},
    {"backward_device_ns", WS_TYPE_TIME, "backward", 0},
    {"self_host_ns", WS_TYPE_TIME, "self host", 0},
    {"total_host_ns", WS_TYPE_TIME, "total", COLUMN_OPTIONAL},
    {"backward_host_ns", WS_TYPE_TIME, NULL, 0},
    {"calls", WS_TYPE_COUNT, "calls", 0},
    {"activities", WS_TYPE_COUNT, NULL, 0},
    {"name", WS_TYPE_TEXT, "operator", COLUMN_FLEXIBLE},
    {"shapes", WS_TYPE_TEXT, "shapes", COLUMN_FLEXIBLE},
};
static const TableKind OPERATORS = {"operators", "Operators", COLUMNS(OPERATOR_COLUMNS), LAYOUT_GRID, 20};

static const Column BACKWARD_COLUMNS[] = {
    {"device_ns", WS_TYPE_TIME, "backward device time", COLUMN_OPTIONAL},
    {"linked_device_ns", WS_TYPE_TIME, "linked to a forward operator", COLUMN_OPTIONAL},
};
static const TableKind BACKWARD = {"backward", "Backward", COLUMNS(BACKWARD_COLUMNS), LAYOUT_FACTS, 0};

static const Column FORWARD_COLUMNS[] = {
    {"backward_device_ns", WS_TYPE_TIME, "backward", 0}, {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"total_device_ns", WS_TYPE_TIME, "forward", 0},     {"calls", WS_TYPE_COUNT, "calls", 0},
    {"name", WS_TYPE_TEXT, "operator", COLUMN_FLEXIBLE}, {"shapes", WS_TYPE_TEXT, "shapes", COLUMN_FLEXIBLE},
};
static const TableKind FORWARD = {"forward", "Backward device time by forward operator", COLUMNS(FORWARD_COLUMNS),
                                  LAYOUT_GRID, 5};

typedef struct Row {
    Text name, shapes;
    uint32_t shape, open;
    int64_t calls, activities;
    int64_t self_host, total_host, backward_host, self_device, total_device, backward_device;
} Row;

typedef struct Tally {
    const Timeline *timeline;
    const Request *request;
    Operators operators;
    Backward backward;
    DeviceTimes times;
    ShapeNames shapes;
    ARRAY(Row) rows; // the first is for no operator
    Map row_index;
    ARRAY(uint32_t) row_of; // by slice
    int64_t backward_time, linked_time;
    uint32_t last_root; // neighbours share one
    Row *last_forward;
} Tally;

static void add_to(int64_t *sum, int64_t time) {
    *sum = add_saturating(*sum, time);
}

static void pass_up(DeviceTimes *times, const Nesting *nesting) {
    for (size_t i = nesting->order.count; i--;) {
        uint32_t slice = nesting->order.items[i], parent = nesting->parent.items[slice];
        if (parent != NONE) add_to(&times->items[parent], times->items[slice]);
    }
}

bool device_times_find(DeviceTimes *times, Operators *operators, const Activities *activities) {
    if (!ARRAY_EXTEND(*times, operators->timeline->slices.count)) return false;
    for (size_t i = 0; i < activities->count; i++) {
        uint32_t owner = operator_of(operators, &activities->items[i]);
        if (owner != NONE)
            add_to(&times->items[owner], slice_duration(operators->timeline, activities->items[i].slice));
    }
    pass_up(times, &operators->nesting);
    return true;
}

static bool assign_rows(Tally *tally) {
    const Timeline *timeline = tally->timeline;
    const Nesting *nesting = &tally->operators.nesting;
    if (!ARRAY_EXTEND(tally->row_of, timeline->slices.count) || !ARRAY_ADD(tally->rows, (Row){TEXT(NO_OPERATOR)}))
        return false;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i],
                 shape = tally->request->is_by_shape ? shape_of(&tally->shapes, timeline, slice) : 0;
        uint64_t key = key_pair(shape, timeline->slices.name.items[slice]);
        uint32_t row = map_get(&tally->row_index, key);
        if (shape == NONE) return false;
        if (row == NONE) {
            Cell shapes = cell_shape(&tally->shapes, shape);
            row = (uint32_t)tally->rows.count;
            if (!ARRAY_ADD(tally->rows, (Row){slice_name(timeline, slice), text_of_cell(&shapes), shape}) ||
                !map_put(&tally->row_index, key, row))
                return false;
        }
        tally->row_of.items[slice] = row;
    }
    return true;
}

static Row *row_of(const Tally *tally, uint32_t slice) {
    return &tally->rows.items[slice == NONE ? 0 : tally->row_of.items[slice]];
}

// NULL unless `slice` is in backward work that is linked.
static Row *forward_row(Tally *tally, uint32_t slice) {
    uint32_t root = tally->backward.root.items[slice];
    if (root != tally->last_root) {
        uint32_t forward = root == NONE ? NONE : map_get(&tally->backward.forward_of, root);
        tally->last_root = root;
        tally->last_forward = forward == NONE ? NULL : row_of(tally, forward);
    }
    return tally->last_forward;
}

static void add_activities(Tally *tally) {
    const Timeline *timeline = tally->timeline;
    for (size_t i = 0; i < timeline->activities.count; i++) {
        uint32_t owner = operator_of(&tally->operators, &timeline->activities.items[i]);
        int64_t duration = slice_duration(timeline, timeline->activities.items[i].slice);
        Row *row = row_of(tally, owner), *forward = owner == NONE ? NULL : forward_row(tally, owner);
        row->activities++;
        add_to(&row->self_device, duration);
        add_to(owner == NONE ? &row->total_device : &tally->times.items[owner], duration);
        if (owner != NONE && tally->backward.root.items[owner] != NONE) add_to(&tally->backward_time, duration);
        if (forward) add_to(&tally->linked_time, duration);
        if (forward) add_to(&forward->backward_device, duration);
    }
    pass_up(&tally->times, &tally->operators.nesting);
}

// An operator inside one of the same row adds nothing to the totals, so recursion counts once.
static void add_operators(Tally *tally) {
    const Nesting *nesting = &tally->operators.nesting;
    uint32_t innermost = NONE;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i];
        for (; innermost != nesting->parent.items[slice]; innermost = nesting->parent.items[innermost])
            row_of(tally, innermost)->open--;
        innermost = slice;
        Row *row = row_of(tally, slice), *forward = forward_row(tally, slice);
        bool is_outermost = !row->open++;
        if (is_outermost) add_to(&row->total_device, tally->times.items[slice]);
        if (!tally->request->part->is_whole && !part_holds_host_slice(tally->request->part, slice)) continue;
        row->calls++;
        add_to(&row->self_host, nesting->self.items[slice]);
        if (is_outermost) add_to(&row->total_host, slice_duration(tally->timeline, slice));
        if (forward) add_to(&forward->backward_host, nesting->self.items[slice]);
    }
}

static int longest_first(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->self_device != b->self_device) return COMPARE(b->self_device, a->self_device);
    if (a->backward_device != b->backward_device) return COMPARE(b->backward_device, a->backward_device);
    if (a->self_host != b->self_host) return COMPARE(b->self_host, a->self_host);
    return text_equal(a->name, b->name) ? text_compare(a->shapes, b->shapes) : text_compare(a->name, b->name);
}

static int most_backward_first(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return a->backward_device != b->backward_device ? COMPARE(b->backward_device, a->backward_device)
                                                    : longest_first(a, b);
}

// The operator that is charged is often a wrapper with no time of its own, far down in the main table.
static void add_forward_operators(Tally *tally, ws_result *result) {
    ws_table *table = result_add_table(result, &FORWARD);
    ARRAY_SORT(tally->rows, most_backward_first);
    for (const Row *row = tally->rows.items; row < tally->rows.items + tally->rows.count && row->backward_device; row++)
        TABLE_ADD(table, cell_sum(row->backward_device), cell_share(row->backward_device, tally->backward_time),
                  cell_sum(row->total_device), cell_int(row->calls), cell_text(row->name),
                  cell_shape(&tally->shapes, row->shape));
}

static void add_notes(const Tally *tally, ws_table *table) {
    const char *no_work = why_no_device_work(tally->request->part);
    if (no_work) table_add_note(table, "%s", no_work);
    if (!no_work && !timeline_maker(tally->timeline).length)
        table_add_note(table, "The trace links no activity to one launch, so their operators may not be known.");
    if (!tally->operators.nesting.order.count)
        table_add_note(table, "The trace has no operators and no ranges; `tree` shows what it has.");
    else if (tally->operators.are_ranges)
        table_add_note(table, "The trace has no operators, so these are its ranges.");
    if (tally->request->is_by_shape && !tally->timeline->slices.inputs.count)
        table_add_note(table, "The trace has no shapes; PyTorch's profiler records them with record_shapes=True.");
    if (tally->backward.doubtful)
        table_add_note(
            table,
            "Backward operators whose sequence number occurs in several threads, so that their link is a guess: %zu.",
            tally->backward.doubtful);
}

static void add_tables(Tally *tally, ws_result *result) {
    bool has_device = tally->request->part->all_activities.count > 0;
    int64_t whole = 0;
    for (size_t i = 0; i < tally->rows.count; i++)
        add_to(&whole, has_device ? tally->rows.items[i].self_device : tally->rows.items[i].self_host);
    ARRAY_SORT(tally->rows, longest_first);
    ws_table *table = result_add_table(result, &OPERATORS);
    bool has_backward = tally->backward.forward_of.count > 0;
    for (const Row *row = tally->rows.items; row < tally->rows.items + tally->rows.count; row++)
        if (row->calls || row->activities || row->total_device || row->backward_device)
            TABLE_ADD(table, cell_if(has_device, cell_sum(row->self_device)),
                      cell_share(has_device ? row->self_device : row->self_host, whole),
                      cell_if(has_device, cell_sum(row->total_device)),
                      cell_if(has_device && has_backward, cell_sum(row->backward_device)), cell_sum(row->self_host),
                      cell_sum(row->total_host), cell_if(has_backward, cell_sum(row->backward_host)),
                      cell_int(row->calls), cell_int(row->activities), cell_text(row->name),
                      cell_shape(&tally->shapes, row->shape));
    add_notes(tally, table);
    add_forward_operators(tally, result);
    TABLE_ADD(result_add_table(result, &BACKWARD), cell_if(has_device, cell_sum(tally->backward_time)),
              cell_if(has_device, cell_sum(tally->linked_time)));
}

bool timeline_ops(Timeline *timeline, const Request *request, ws_result *result) {
    Tally tally = {timeline, request, .last_root = NONE};
    bool ok = operators_find(&tally.operators, timeline) &&
              backward_link(&tally.backward, timeline, &tally.operators.nesting) &&
              ARRAY_EXTEND(tally.times, timeline->slices.count) && assign_rows(&tally);
    if (ok) {
        add_activities(&tally);
        add_operators(&tally);
        add_tables(&tally, result);
        ok = add_arithmetic(&tally.operators, request->part, &tally.times, &tally.shapes, result);
    }
    operators_free(&tally.operators);
    backward_free(&tally.backward);
    shape_names_free(&tally.shapes);
    map_free(&tally.row_index);
    ARRAY_FREE(tally.times);
    ARRAY_FREE(tally.rows);
    ARRAY_FREE(tally.row_of);
    return ok;
}
