// Host slices by their own time, for a trace without device work.
#include "analysis/analysis.h"
#include "analysis/timeline/by_name.h"

static const Column SLICE_COLUMNS[] = {
    {"self_ns", WS_TYPE_TIME, "self", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"total_ns", WS_TYPE_TIME, "total", COLUMN_OPTIONAL},
    {"calls", WS_TYPE_COUNT, "calls", 0},
    {"name", WS_TYPE_TEXT, "slice", COLUMN_FLEXIBLE},
};
static const TableKind SLICES = {"host_slices", "Host slices", COLUMNS(SLICE_COLUMNS), LAYOUT_GRID, 15};

// A slice inside one of the same name adds nothing to the total, so recursion counts once.
static void add_up(const Timeline *timeline, const Nesting *nesting, NameTotals *totals) {
    const uint32_t *names = timeline->slices.name.items;
    uint32_t innermost = NONE;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i];
        for (; innermost != nesting->parent.items[slice]; innermost = nesting->parent.items[innermost])
            totals->items[names[innermost]].open--;
        innermost = slice;
        NameTotal *total = &totals->items[names[slice]];
        bool is_outermost = !total->open++;
        if (!slice_is_host_work(timeline, slice)) continue;
        total->calls++;
        total->time = add_saturating(total->time, nesting->self.items[slice]);
        if (is_outermost) total->other_time = add_saturating(total->other_time, slice_duration(timeline, slice));
    }
}

bool timeline_host_slices(Timeline *timeline, const Request *request, ws_result *result) {
    (void)request;
    if (timeline->activities.count) return true;
    const Nesting *nesting = timeline_nesting(timeline);
    NameTotals totals;
    if (!nesting || !name_totals_init(&totals, timeline)) return false;
    add_up(timeline, nesting, &totals);
    int64_t whole = name_totals_rank(&totals, timeline);
    ws_table *table = result_add_table(result, &SLICES);
    for (size_t i = 0; i < totals.count; i++) {
        const NameTotal *total = &totals.items[i];
        TABLE_ADD(table, cell_sum(total->time), cell_share(total->time, whole), cell_sum(total->other_time),
                  cell_int(total->calls), cell_text(total->name));
    }
    ARRAY_FREE(totals);
    return true;
}
