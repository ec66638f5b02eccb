#include "timeline/pairing.h"

#include "base/sort.h"

// Returns whether every mark found a partner, and time never ran backwards inside a pair. Open begins are chained
// through `partner`.
static bool pair_in_order(Mark *marks, const Keyed *order, size_t count) {
    uint32_t innermost = NONE;
    bool is_flawless = true;
    for (const Keyed *at = order; at < order + count; at++) {
        Mark *mark = &marks[at->index];
        mark->partner = innermost;
        if (innermost != NONE) is_flawless &= marks[at[-1].index].time <= mark->time;
        if (mark->is_begin) {
            innermost = at->index;
        } else if (innermost == NONE) {
            is_flawless = false;
        } else {
            Mark *begin = &marks[innermost];
            innermost = begin->partner;
            begin->partner = at->index;
        }
    }
    for (uint32_t outer; innermost != NONE; innermost = outer) {
        outer = marks[innermost].partner;
        marks[innermost].partner = NONE;
        is_flawless = false;
    }
    return is_flawless;
}

static bool pair_group(Mark *marks, const Keyed *group, size_t count) {
    if (pair_in_order(marks, group, count)) return true;
    KeyedArray by_time = {0};
    bool ok = ARRAY_RESERVE(by_time, count);
    for (size_t i = 0; ok && i < count; i++)
        by_time.items[by_time.count++] = (Keyed){marks[group[i].index].time, group[i].index};
    ok = ok && sort_keyed(&by_time);
    if (ok && !pair_in_order(marks, by_time.items, count)) pair_in_order(marks, group, count);
    ARRAY_FREE(by_time);
    return ok;
}

bool pair_marks(Marks *marks) {
    KeyedArray order = {0};
    bool ok = ARRAY_RESERVE(order, marks->count);
    for (size_t i = 0; ok && i < marks->count; i++)
        order.items[order.count++] = (Keyed){marks->items[i].group, (uint32_t)i};
    ok = ok && sort_keyed(&order);
    for (size_t first = 0, end = 0; ok && first < order.count; first = end) {
        while (end < order.count && order.items[end].key == order.items[first].key)
            end++;
        ok = pair_group(marks->items, order.items + first, end - first);
    }
    ARRAY_FREE(order);
    return ok;
}
