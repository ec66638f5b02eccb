#include "timeline/order.h"

typedef struct Sorter {
    const Timeline *timeline;
    const uint32_t *groups;
    size_t group_count, shares;
    Ties ties;
    Indexes next; // by share and group: first how many it has, then where its next slice goes
    uint32_t *order;
    const uint32_t *first;
} Sorter;

// The shares' counters lie a cache line apart.
static uint32_t *counters_of(const Sorter *sorter, size_t share) {
    return sorter->next.items + share * (sorter->group_count + 16);
}

// Slices come in runs of one group, so its counter is kept out of memory, where each count would wait for the last.
ALWAYS_INLINE void deal_out(const Sorter *sorter, size_t share, uint32_t *order) {
    const Timeline *timeline = sorter->timeline;
    const uint32_t *labels = timeline->slices.label.items, *groups = sorter->groups;
    uint32_t *next = counters_of(sorter, share), current = 0, count = next[0];
    bool skips_unplaced = sorter->ties == TIES_LONGER_FIRST && timeline->facts.has_unplaced;
    Span span = span_share(slice_count(timeline), share, sorter->shares);
    for (size_t slice = span.first; slice < span.end; slice++) {
        uint32_t group = groups[labels[slice]];
        if (group == NONE || UNLIKELY(skips_unplaced && !slice_is_placed(timeline, slice))) continue;
        if (UNLIKELY(group != current)) {
            next[current] = count;
            count = next[current = group];
        }
        if (order) order[count] = (uint32_t)slice;
        count++;
    }
    next[current] = count;
}

static bool count_share(void *context, size_t share, size_t worker) {
    (void)worker;
    deal_out(context, share, NULL);
    return true;
}

static bool fill_share(void *context, size_t share, size_t worker) {
    (void)worker;
    deal_out(context, share, ((const Sorter *)context)->order);
    return true;
}

static uint32_t *first_after(const Sorter *sorter, uint32_t *low, const uint32_t *high, uint32_t slice) {
    while (low < high) {
        uint32_t *middle = low + (high - low) / 2;
        if (slice_comes_before(sorter->timeline, sorter->ties, *middle, slice))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Only where the two runs overlap in time does anything move.
static bool merge(const Sorter *sorter, uint32_t *left, uint32_t *right, const uint32_t *end, Indexes *spare) {
    uint32_t *to = first_after(sorter, left, right, *right);
    size_t count = (size_t)(right - to);
    if (!ARRAY_RESERVE(*spare, count)) return false;
    memcpy(spare->items, to, count * sizeof *to);
    const uint32_t *from = spare->items, *last = from + count;
    while (from < last && right < end)
        *to++ = slice_comes_before(sorter->timeline, sorter->ties, *right, *from) ? *right++ : *from++;
    memcpy(to, from, (size_t)(last - from) * sizeof *to);
    return true;
}

// Writers put out long runs that are in order already, so this merges the runs that it finds.
static bool sort_group(void *context, size_t group, size_t worker) {
    (void)worker;
    const Sorter *sorter = context;
    uint32_t *at = sorter->order + sorter->first[group], *end = sorter->order + sorter->first[group + 1];
    uint32_t *runs[64]; // each is less than half as long as the one before
    size_t depth = 0;
    Indexes spare = {0};
    bool ok = true;
    while (ok && at < end) {
        runs[depth++] = at++;
        while (at < end && slice_comes_before(sorter->timeline, sorter->ties, at[-1], *at))
            at++;
        for (; ok && depth > 1 && (at == end || runs[depth - 1] - runs[depth - 2] <= 2 * (at - runs[depth - 1]));
             depth--)
            ok = merge(sorter, runs[depth - 2], runs[depth - 1], at, &spare);
    }
    ARRAY_FREE(spare);
    return ok;
}

static void lay_out(const Sorter *sorter, uint32_t *first) {
    uint32_t before = 0;
    for (size_t group = 0; group < sorter->group_count; group++) {
        first[group] = before;
        for (size_t share = 0; share < sorter->shares; share++) {
            uint32_t *next = &counters_of(sorter, share)[group], count = *next;
            *next = before;
            before += count;
        }
    }
    first[sorter->group_count] = before;
}

bool order_slices(const Timeline *timeline, const Indexes *groups, size_t group_count, Ties ties, Indexes *order,
                  Indexes *first) {
    size_t shares = timeline_shares(timeline, slice_count(timeline));
    Sorter sorter = {timeline, groups->items, group_count, shares, ties};
    bool ok = ARRAY_EXTEND(sorter.next, shares * (group_count + 16)) && ARRAY_RESIZE(*first, group_count + 1) &&
              parallel_for(shares, shares, count_share, &sorter);
    if (ok) lay_out(&sorter, first->items);
    ok = ok && ARRAY_RESIZE(*order, first->items[group_count]);
    sorter.order = order->items;
    sorter.first = first->items;
    ok = ok && parallel_for(shares, shares, fill_share, &sorter) &&
         parallel_for(shares, group_count, sort_group, &sorter);
    ARRAY_FREE(sorter.next);
    return ok;
}
