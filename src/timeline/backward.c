#include "timeline/backward.h"

#include "base/sort.h"

typedef ARRAY(uint32_t) Roots; // by slice: the outermost backward slice around it, or NONE

static bool find_roots(const Timeline *timeline, Roots *roots) {
    const Nesting *nesting = &timeline->nesting;
    if (!ARRAY_RESERVE(*roots, timeline->slices.count)) return false;
    memset(roots->items, 0xff, timeline->slices.count * sizeof(uint32_t));
    for (size_t i = 0; i < timeline->sequences.count; i++)
        if (timeline->sequences.items[i].is_backward)
            roots->items[timeline->sequences.items[i].slice] = timeline->sequences.items[i].slice;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i], parent = nesting->parent.items[slice];
        if (parent != NONE && roots->items[parent] != NONE) roots->items[slice] = roots->items[parent];
    }
    return true;
}

static bool link_by_number(const Timeline *timeline, const Roots *roots, Map *forward_of) {
    KeyedArray order = {0};
    Symbols latest = {0}; // a number's `link` is its latest forward operator
    bool ok = true;
    for (uint32_t i = 0; ok && i < timeline->sequences.count; i++)
        ok = ARRAY_ADD(order, (Keyed){slice_start(timeline, timeline->sequences.items[i].slice), i});
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++) {
        const Sequence *sequence = &timeline->sequences.items[order.items[i].index];
        uint64_t parts[] = {slice_process(timeline, sequence->slice), sequence->number};
        uint32_t root = roots->items[sequence->slice];
        Symbol *number = symbols_intern(&latest, (Text){(const char *)parts, sizeof parts});
        ok = number != NULL;
        if (ok && root == NONE) number->link = sequence->slice;
        if (ok && root == sequence->slice && number->link != NONE) ok = map_put(forward_of, root, number->link);
    }
    ARRAY_FREE(order);
    symbols_free(&latest);
    return ok;
}

static bool link_by_flow(const Timeline *timeline, const Roots *roots, Map *forward_of) {
    Map starts = {0};
    bool ok = true;
    for (int is_end = 0; is_end < 2; is_end++) {
        for (size_t i = 0; ok && i < timeline->flows.count; i++) {
            const FlowPoint *point = &timeline->flows.items[i];
            if (!point->leads_backward || (point->role >= FLOW_END) != is_end) continue;
            uint32_t slice = timeline_slice_at(timeline, point->track, point->time),
                     forward = map_get(&starts, point->id);
            if (slice != NONE && !is_end) ok = map_put(&starts, point->id, slice);
            if (slice != NONE && is_end && forward != NONE)
                ok = map_put(forward_of, roots->items[slice] == NONE ? slice : roots->items[slice], forward);
        }
    }
    map_free(&starts);
    return ok;
}

bool timeline_link_backward(const Timeline *timeline, Map *forward_of) {
    Roots roots = {0};
    bool ok = find_roots(timeline, &roots) && link_by_number(timeline, &roots, forward_of) &&
              link_by_flow(timeline, &roots, forward_of);
    ARRAY_FREE(roots);
    return ok;
}
