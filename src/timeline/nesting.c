// Slices of a track nest by start, then longer first, then file order. One that starts where another ends is its
// sibling; one that starts inside another is its child even if it ends later.
#include "base/sort.h"
#include "timeline/timeline.h"

typedef ARRAY(uint32_t) Stack;

// Slices that start together are few, so they are ordered afterwards, run by run.
static bool put_longer_first(const Timeline *timeline, Keyed *run, size_t count, KeyedArray *spare) {
    if (!ARRAY_RESERVE(*spare, count)) return false;
    spare->count = count;
    for (size_t i = 0; i < count; i++)
        spare->items[i] = (Keyed){-slice_duration(timeline, run[i].index), run[i].index};
    if (!sort_keyed(spare)) return false;
    for (size_t i = 0; i < count; i++)
        run[i].index = spare->items[i].index;
    return true;
}

static bool sort_slices(const Timeline *timeline, uint64_t kinds, KeyedArray *order) {
    if (!ARRAY_RESERVE(*order, timeline->slices.count)) return false;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        if (kinds & BIT(slice_kind(timeline, slice)) && slice_is_placed(timeline, slice))
            order->items[order->count++] = (Keyed){slice_start(timeline, slice), (uint32_t)slice};
    KeyedArray spare = {0};
    bool ok = sort_keyed(order);
    for (size_t first = 0, end = 0; ok && first < order->count; first = end) {
        while (end < order->count && order->items[end].key == order->items[first].key)
            end++;
        ok = end - first == 1 || put_longer_first(timeline, order->items + first, end - first, &spare);
    }
    ARRAY_FREE(spare);
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = timeline->slices.track.items[order->items[i].index];
    return ok && sort_keyed(order);
}

// Moves `now` on to `until`, and gives each moment on the way to the innermost open slice.
static void advance(Nesting *nesting, const Timeline *timeline, Stack *open, int64_t *now, int64_t until) {
    for (; open->count; open->count--) {
        uint32_t slice = open->items[open->count - 1];
        int64_t end = slice_end(timeline, slice), reached = MAX(MIN(end, until), *now);
        nesting->self.items[slice] += reached - *now;
        *now = reached;
        if (end > until) break;
    }
    *now = until;
}

static bool add_leaps(Nesting *nesting, const Timeline *timeline) {
    if (!ARRAY_EXTEND(nesting->leaps, timeline->slices.count)) return false;
    Leap *leaps = nesting->leaps.items;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i], parent = nesting->parent.items[slice];
        leaps[slice] = (Leap){slice_end(timeline, slice), parent, 1};
        if (parent == NONE || leaps[parent].to == NONE) continue;
        Leap near = leaps[parent], far = leaps[near.to];
        if (near.length == far.length)
            leaps[slice] =
                (Leap){MAX(leaps[slice].latest_end, MAX(near.latest_end, far.latest_end)), far.to, 2 * near.length + 1};
    }
    return true;
}

static bool nest(Nesting *nesting, const Timeline *timeline, const KeyedArray *order) {
    enum { DEEPEST_WITHOUT_LEAPS = 256 };
    Stack open = {0};
    int64_t now = 0;
    bool ok = true;
    memset(nesting->parent.items, 0xff, timeline->slices.count * sizeof(uint32_t));
    for (size_t i = 0; ok && i < order->count; i++) {
        uint32_t slice = nesting->order.items[i] = order->items[i].index;
        if (i && order->items[i].key != order->items[i - 1].key) advance(nesting, timeline, &open, &now, INT64_MAX);
        advance(nesting, timeline, &open, &now, slice_start(timeline, slice));
        if (open.count) nesting->parent.items[slice] = open.items[open.count - 1];
        ok = ARRAY_ADD(open, slice);
    }
    advance(nesting, timeline, &open, &now, INT64_MAX);
    ok = ok && (open.capacity <= DEEPEST_WITHOUT_LEAPS || add_leaps(nesting, timeline));
    ARRAY_FREE(open);
    return ok;
}

bool nesting_build(Nesting *nesting, const Timeline *timeline, uint64_t kinds) {
    KeyedArray order = {0};
    bool ok = sort_slices(timeline, kinds, &order) && ARRAY_EXTEND(nesting->order, order.count) &&
              ARRAY_EXTEND(nesting->parent, timeline->slices.count) &&
              ARRAY_EXTEND(nesting->self, timeline->slices.count) && nest(nesting, timeline, &order);
    ARRAY_FREE(order);
    if (!ok) nesting_free(nesting);
    return ok;
}

void nesting_free(Nesting *nesting) {
    ARRAY_FREE(nesting->order);
    ARRAY_FREE(nesting->parent);
    ARRAY_FREE(nesting->self);
    ARRAY_FREE(nesting->leaps);
}

const Nesting *timeline_nesting(Timeline *timeline) {
    if (!timeline->has_nesting) timeline->has_nesting = nesting_build(&timeline->nesting, timeline, UINT64_MAX);
    return timeline->has_nesting ? &timeline->nesting : NULL;
}

// The place in the order after every slice of the track that has started by `time`.
static size_t place_after(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time) {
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
    return low;
}

// NONE unless there is a slice of this track at that place.
static uint32_t slice_in_order(const Nesting *nesting, const Timeline *timeline, uint32_t track, size_t place) {
    uint32_t slice = place < nesting->order.count ? nesting->order.items[place] : NONE;
    return slice != NONE && timeline->slices.track.items[slice] == track ? slice : NONE;
}

// The first, from `slice` outwards, that lasts past `time`.
static uint32_t climb(const Nesting *nesting, const Timeline *timeline, uint32_t slice, int64_t time) {
    const Leap *leaps = nesting->leaps.items;
    while (slice != NONE && slice_end(timeline, slice) <= time)
        slice = leaps && leaps[slice].latest_end <= time ? leaps[slice].to : nesting->parent.items[slice];
    return slice;
}

uint32_t nesting_slice_at(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time) {
    uint32_t slice = slice_in_order(nesting, timeline, track, place_after(nesting, timeline, track, time) - 1);
    return slice == NONE || slice_start(timeline, slice) == time ? slice : climb(nesting, timeline, slice, time);
}

void nesting_visit(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t start, int64_t end,
                   StretchVisitor *visit, void *context) {
    size_t place = place_after(nesting, timeline, track, start);
    uint32_t slice = slice_in_order(nesting, timeline, track, place - 1);
    for (int64_t now = start; now < end;) {
        uint32_t next = slice_in_order(nesting, timeline, track, place);
        slice = climb(nesting, timeline, slice, now);
        int64_t until = MIN(end, slice == NONE ? end : slice_end(timeline, slice));
        bool meets_next = next != NONE && slice_start(timeline, next) <= until;
        if (meets_next) until = slice_start(timeline, next);
        if (until > now) visit(context, slice, until - now);
        now = until;
        if (meets_next) slice = nesting->order.items[place++];
    }
}
