#include "analysis/timeline/ops_collectives.h"

#include "timeline/nesting.h"
#include "timeline/operators.h"

static const Column USE_COLUMNS[] = {
    {"self_device_ns", WS_TYPE_TIME, "self device", 0},
    {"calls", WS_TYPE_COUNT, "calls", 0},
    {"collective", WS_TYPE_TEXT, "collective", COLUMN_FLEXIBLE},
    {"name", WS_TYPE_TEXT, "operator", COLUMN_FLEXIBLE},
};
static const TableKind USES = {"operator_collectives", "Collectives", COLUMNS(USE_COLUMNS), LAYOUT_GRID, 5};

// NULL if memory is short.
static CollectiveUse *use_for(CollectiveUses *uses, Map *index, CollectiveUse fresh) {
    uint64_t key = key_pair(fresh.row, fresh.collective);
    if (map_get(index, key) == NONE && (!map_put(index, key, (uint32_t)uses->count) || !ARRAY_ADD(*uses, fresh)))
        return NULL;
    return &uses->items[map_get(index, key)];
}

static CollectiveUse use_in(const Timeline *timeline, const Indexes *row_of, uint32_t caller, uint32_t collective) {
    return (CollectiveUse){row_of->items[timeline->slices.label.items[caller]], slice_label(timeline, caller)->name,
                           collective};
}

static int longest_first(const void *left, const void *right) {
    const CollectiveUse *a = left, *b = right;
    if (a->device_time != b->device_time) return COMPARE(b->device_time, a->device_time);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls)
                                : COMPARE(key_pair(a->caller, a->collective), key_pair(b->caller, b->collective));
}

static int by_row(const void *left, const void *right) {
    const CollectiveUse *a = left, *b = right;
    return a->row != b->row ? COMPARE(a->row, b->row) : longest_first(a, b);
}

bool collective_uses_find(const Selection *selection, const Indexes *row_of, CollectiveUses *uses) {
    const Timeline *timeline = selection->timeline;
    Map index = {0}, name_of = {0};
    ARRAY(uint64_t) is_told = {0}; // a bit for each slice; it saves nearly all looks in the map
    bool ok = !timeline->collectives.count || ARRAY_EXTEND(is_told, slice_count(timeline) / 64 + 1);
    for (size_t i = 0; ok && i < timeline->collectives.count; i++) {
        const Collective *told = &timeline->collectives.items[i];
        is_told.items[told->slice / 64] |= BIT(told->slice % 64);
        ok = told->name == NO_NAME || map_put(&name_of, told->slice, told->name);
    }
    for (size_t i = 0; ok && name_of.count && i < selection_operator_count(selection); i++) {
        uint32_t slice = timeline->operators.nesting.order.items[selection_operator(selection, i)];
        if (!(is_told.items[slice / 64] & BIT(slice % 64)) || map_get(&name_of, slice) == NONE ||
            !selection_holds_slice(selection, slice))
            continue;
        CollectiveUse *use = use_for(uses, &index, use_in(timeline, row_of, slice, map_get(&name_of, slice)));
        ok = use != NULL;
        if (ok) use->calls++;
    }
    for (size_t i = 0; ok && name_of.count && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        uint32_t owner = nesting_slice(&timeline->operators.nesting, selection->owners.items[i]);
        uint32_t own = map_get(&name_of, owner), name = own != NONE ? own : map_get(&name_of, activity->slice);
        if (owner == NONE || name == NONE) continue;
        CollectiveUse *use = use_for(uses, &index, use_in(timeline, row_of, owner, name));
        ok = use != NULL;
        if (ok) add_to(&use->device_time, activity->duration);
        if (ok) use->calls += own == NONE;
    }
    ARRAY_SORT(*uses, by_row);
    ARRAY_FREE(is_told);
    map_free(&index);
    map_free(&name_of);
    return ok;
}

size_t collective_uses_write(const Timeline *timeline, const CollectiveUses *uses, size_t first, Buffer *out) {
    size_t at = first;
    for (; at < uses->count && uses->items[at].row == uses->items[first].row; at++)
        if (uses->items[at].device_time || !uses->items[first].device_time)
            buffer_format(out, "%s%.*s", at > first ? ", " : "",
                          TEXT_ARGS(timeline_text(timeline, uses->items[at].collective)));
    return at;
}

static int by_names(const void *left, const void *right) {
    const CollectiveUse *a = left, *b = right;
    return COMPARE(key_pair(a->caller, a->collective), key_pair(b->caller, b->collective));
}

void collective_uses_list(const Timeline *timeline, CollectiveUses *uses, ws_result *result) {
    ARRAY_SORT(*uses, by_names);
    size_t kept = 0;
    for (size_t i = 0; i < uses->count; i++) {
        if (!kept || by_names(&uses->items[kept - 1], &uses->items[i])) {
            uses->items[kept++] = uses->items[i];
            continue;
        }
        CollectiveUse *sum = &uses->items[kept - 1];
        sum->calls += uses->items[i].calls;
        add_to(&sum->device_time, uses->items[i].device_time);
    }
    uses->count = kept;
    ARRAY_SORT(*uses, longest_first);
    ws_table *table = result_add_table(result, &USES);
    for (size_t i = 0; i < uses->count; i++)
        TABLE_ADD(table, cell_if(timeline->activities.count, cell_sum(uses->items[i].device_time)),
                  cell_int(uses->items[i].calls), cell_name(timeline, uses->items[i].collective),
                  cell_name(timeline, uses->items[i].caller));
}
