// Host slices by their own time, for a trace without device work.
#include "analysis/timeline/by_name.h"
#include "analysis/timeline/summary.h"

static const Column SLICE_COLUMNS[] = {
    {"self_ns", WS_TYPE_TIME, "self", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"total_ns", WS_TYPE_TIME, "total", COLUMN_OPTIONAL},
    {"calls", WS_TYPE_COUNT, "calls", 0},
    {"name", WS_TYPE_TEXT, "slice", COLUMN_FLEXIBLE},
};
static const TableKind SLICES = {"host_slices", "Host slices", COLUMNS(SLICE_COLUMNS), LAYOUT_GRID, 15};

// A slice inside one of the same name adds nothing to the total, so recursion counts once.
static void add_up(const Selection *selection, NameTotals *totals) {
    const Timeline *timeline = selection->timeline;
    const Nesting *nesting = &timeline->nesting;
    for (uint32_t place = 0, innermost = NONE; place < nesting->order.count; innermost = place++) {
        for (; innermost != NONE && innermost != nesting->parent.items[place];
             innermost = nesting->parent.items[innermost])
            totals->items[slice_label(timeline, nesting->order.items[innermost])->name].open--;
        uint32_t slice = nesting->order.items[place];
        NameTotal *total = &totals->items[slice_label(timeline, slice)->name];
        bool is_outermost = !total->open++;
        if (!slice_is_host_work(timeline, slice) || !selection_holds_slice(selection, slice)) continue;
        total->calls++;
        total->time = add_saturating(total->time, nesting->self.items[place]);
        if (is_outermost) total->other_time = add_saturating(total->other_time, slice_duration(timeline, slice));
    }
}

static unsigned also_needs(const Timeline *timeline) {
    return timeline->activities.count ? 0 : NEEDS_SELF_TIMES;
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    if (timeline->activities.count) return true;
    NameTotals totals;
    if (!name_totals_init(&totals, timeline)) return false;
    add_up(request->selection, &totals);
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

const TimelinePass HOST_SLICES_PASS = {run, 0, also_needs};
