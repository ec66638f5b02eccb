// Slices of a track nest by start, then longer first, then file order. One that starts where another ends is its
// sibling; one that starts inside another is its child even if it ends later.
#include "base/sort.h"
#include "timeline/timeline.h"

typedef ARRAY(uint32_t) Stack;

static bool sort_slices(const Timeline *timeline, KeyedArray *order) {
    if (!ARRAY_RESERVE(*order, timeline->slices.count)) return false;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        if (slice_is_placed(timeline, slice))
            order->items[order->count++] = (Keyed){-slice_duration(timeline, slice), (uint32_t)slice};
    if (!sort_keyed(order)) return false;
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = slice_start(timeline, order->items[i].index);
    if (!sort_keyed(order)) return false;
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = timeline->slices.track.items[order->items[i].index];
    return sort_keyed(order);
}

// Moves `now` on to `until`, and gives each moment on the way to the innermost open slice.
static void advance(Timeline *timeline, Stack *open, int64_t *now, int64_t until) {
    for (; open->count; open->count--) {
        uint32_t slice = open->items[open->count - 1];
        int64_t end = slice_end(timeline, slice), reached = MAX(MIN(end, until), *now);
        timeline->nesting.self.items[slice] += reached - *now;
        *now = reached;
        if (end > until) break;
    }
    *now = until;
}

static bool nest(Timeline *timeline, const KeyedArray *order) {
    Nesting *nesting = &timeline->nesting;
    Stack open = {0};
    int64_t now = 0;
    bool ok = true;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        nesting->parent.items[slice] = NONE;
    for (size_t i = 0; ok && i < order->count; i++) {
        uint32_t slice = nesting->order.items[i] = order->items[i].index;
        if (i && order->items[i].key != order->items[i - 1].key) advance(timeline, &open, &now, INT64_MAX);
        advance(timeline, &open, &now, slice_start(timeline, slice));
        if (open.count) nesting->parent.items[slice] = open.items[open.count - 1];
        ok = ARRAY_ADD(open, slice);
    }
    advance(timeline, &open, &now, INT64_MAX);
    ARRAY_FREE(open);
    return ok;
}

const Nesting *timeline_nesting(Timeline *timeline) {
    Nesting *nesting = &timeline->nesting;
    if (timeline->has_nesting) return nesting;
    KeyedArray order = {0};
    nesting->self.count = 0;
    timeline->has_nesting = sort_slices(timeline, &order) && ARRAY_EXTEND(nesting->order, order.count) &&
                            ARRAY_EXTEND(nesting->parent, timeline->slices.count) &&
                            ARRAY_EXTEND(nesting->self, timeline->slices.count) && nest(timeline, &order);
    ARRAY_FREE(order);
    return timeline->has_nesting ? nesting : NULL;
}

uint32_t timeline_slice_at(const Timeline *timeline, uint32_t track, int64_t time) {
    const Nesting *nesting = &timeline->nesting;
    const uint32_t *tracks = timeline->slices.track.items;
    size_t low = 0;
    for (size_t high = nesting->order.count; low < high;) {
        size_t middle = (low + high) / 2;
        uint32_t slice = nesting->order.items[middle];
        if (tracks[slice] < track || (tracks[slice] == track && slice_start(timeline, slice) <= time))
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t slice = low && tracks[nesting->order.items[low - 1]] == track ? nesting->order.items[low - 1] : NONE;
    while (slice != NONE && slice_end(timeline, slice) <= time && slice_start(timeline, slice) != time)
        slice = nesting->parent.items[slice];
    return slice;
}
