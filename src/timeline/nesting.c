// Slices of a track nest by start, then longer first, then file order. One that starts where another ends is its
// sibling; one that starts inside another is its child even if it ends later.
#include "base/sort.h"
#include "timeline/timeline.h"

typedef ARRAY(uint32_t) Stack;

typedef int64_t SortKey(const Timeline *timeline, size_t slice);

static int64_t longer_first(const Timeline *timeline, size_t slice) {
    return -slice_duration(timeline, slice);
}

// Orders each run of equal keys by the first of `keys`, and so on, and leaves the keys as they were. A thread's slices
// mostly come in order already, which then costs one look.
// NOLINTNEXTLINE(misc-no-recursion): one level for each key
static bool sort_runs(const Timeline *timeline, KeyedArray *order, SortKey *const *keys, KeyedArray *spares) {
    for (size_t first = 0, end = 0; first < order->count; first = end) {
        while (end < order->count && order->items[end].key == order->items[first].key)
            end++;
        if (end - first == 1) continue;
        if (!ARRAY_RESERVE(*spares, end - first)) return false;
        spares->count = end - first;
        for (size_t i = first; i < end; i++)
            spares->items[i - first] = (Keyed){keys[0](timeline, order->items[i].index), order->items[i].index};
        if (!sort_keyed(spares) || (keys[1] && !sort_runs(timeline, spares, keys + 1, spares + 1))) return false;
        for (size_t i = first; i < end; i++)
            order->items[i].index = spares->items[i - first].index;
    }
    return true;
}

static bool sort_slices(const Timeline *timeline, uint64_t kinds, KeyedArray *order) {
    static SortKey *const KEYS[] = {slice_start, longer_first, NULL};
    if (!ARRAY_RESERVE(*order, timeline->slices.count)) return false;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        if (kinds & BIT(slice_kind(timeline, slice)) && slice_is_placed(timeline, slice))
            order->items[order->count++] = (Keyed){timeline->slices.track.items[slice], (uint32_t)slice};
    KeyedArray spares[2] = {0};
    bool ok = sort_keyed(order) && sort_runs(timeline, order, KEYS, spares);
    ARRAY_FREE(spares[0]);
    ARRAY_FREE(spares[1]);
    return ok;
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

static bool has_started(const Nesting *nesting, const Timeline *timeline, size_t place, uint32_t track, int64_t time) {
    uint32_t slice = nesting->order.items[place], its_track = timeline->slices.track.items[slice];
    return its_track < track || (its_track == track && slice_start(timeline, slice) <= time);
}

// The place in the order after every slice of the track that has started by `time`. It is found soonest if it is
// `near`.
static size_t place_after(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time, size_t near) {
    enum { REACH = 16 };
    size_t low = near - MIN(near, (size_t)REACH), high = MIN(near + REACH, nesting->order.count);
    if (low && !has_started(nesting, timeline, low - 1, track, time)) low = 0;
    if (high < nesting->order.count && has_started(nesting, timeline, high, track, time)) high = nesting->order.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (has_started(nesting, timeline, middle, track, time))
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

uint32_t nesting_slice_near(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time,
                            size_t *place) {
    *place = place_after(nesting, timeline, track, time, *place);
    uint32_t slice = slice_in_order(nesting, timeline, track, *place - 1);
    return slice == NONE || slice_start(timeline, slice) == time ? slice : climb(nesting, timeline, slice, time);
}

uint32_t nesting_slice_at(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time) {
    return nesting_slice_near(nesting, timeline, track, time, &(size_t){0});
}

void nesting_visit(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t start, int64_t end,
                   StretchVisitor *visit, void *context) {
    size_t place = place_after(nesting, timeline, track, start, 0);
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
