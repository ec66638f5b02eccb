#include "timeline/backward.h"

#include "base/sort.h"

// The engine's own slices are roots even inside another, as under checkpointing. Without them the outermost is.
static bool find_roots(Backward *backward, const Timeline *timeline, const Nesting *nesting) {
    ARRAY(bool) is_engine = {0};
    bool ok =
        ARRAY_RESERVE(backward->root, timeline->slices.count) && ARRAY_EXTEND(is_engine, timeline->names.by_id.count);
    uint32_t *roots = backward->root.items;
    if (ok) memset(roots, 0xff, timeline->slices.count * sizeof(uint32_t));
    for (uint32_t name = 0; name < is_engine.count; name++)
        is_engine.items[name] = text_starts(timeline_text(timeline, name), "autograd::engine::evaluate_function");
    for (size_t i = 0; ok && i < timeline->sequences.count; i++)
        if (timeline->sequences.items[i].is_backward)
            roots[timeline->sequences.items[i].slice] = timeline->sequences.items[i].slice;
    for (size_t i = 0; ok && i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i], parent = nesting->parent.items[slice];
        if (is_engine.items[timeline->slices.name.items[slice]])
            roots[slice] = slice;
        else if (parent != NONE && roots[parent] != NONE)
            roots[slice] = roots[parent];
    }
    ARRAY_FREE(is_engine);
    return ok;
}

static bool link_by_flow(Backward *backward, const Timeline *timeline, const Nesting *nesting) {
    Map starts = {0};
    size_t place = 0;
    bool ok = true;
    for (int is_end = 0; is_end < 2; is_end++) {
        for (size_t i = 0; ok && i < timeline->flows.count; i++) {
            const FlowPoint *point = &timeline->flows.items[i];
            if (!point->leads_backward || (point->role >= FLOW_END) != is_end) continue;
            // Ids count within a process, and stay far below 2^40.
            uint64_t key = point->id ^ (uint64_t)timeline->tracks.items[point->track].process << 40;
            uint32_t slice = nesting_slice_near(nesting, timeline, point->track, point->time, &place),
                     forward = map_get(&starts, key);
            if (slice != NONE && !is_end) ok = map_put(&starts, key, slice);
            if (slice == NONE || !is_end || forward == NONE) continue;
            uint32_t root = backward->root.items[slice] == NONE ? slice : backward->root.items[slice],
                     rival = map_get(&backward->forward_of, root);
            if (rival == NONE || slice_start(timeline, forward) < slice_start(timeline, rival))
                ok = map_put(&backward->forward_of, root, forward);
        }
    }
    map_free(&starts);
    return ok;
}

typedef struct Number {
    uint32_t forward; // the latest
    bool is_in_several_threads;
} Number;

static bool link_by_number(Backward *backward, const Timeline *timeline) {
    const uint32_t *tracks = timeline->slices.track.items;
    KeyedArray order = {0};
    Symbols keys = {0};
    ARRAY(Number) numbers = {0};
    bool ok = true, has_unlinked = false;
    for (uint32_t i = 0; ok && i < timeline->sequences.count; i++) {
        uint32_t slice = timeline->sequences.items[i].slice;
        has_unlinked |= backward->root.items[slice] == slice && map_get(&backward->forward_of, slice) == NONE;
        ok = ARRAY_ADD(order, (Keyed){slice_start(timeline, slice), i});
    }
    ok = ok && (!has_unlinked || sort_keyed(&order));
    for (size_t i = 0; ok && has_unlinked && i < order.count; i++) {
        const Sequence *sequence = &timeline->sequences.items[order.items[i].index];
        uint64_t parts[] = {slice_process(timeline, sequence->slice), sequence->number};
        uint32_t root = backward->root.items[sequence->slice],
                 key = symbols_id(&keys, (Text){(const char *)parts, sizeof parts});
        ok = key != NONE && (key < numbers.count || ARRAY_ADD(numbers, (Number){NONE}));
        if (!ok) break;
        Number *number = &numbers.items[key];
        if (root == NONE) {
            number->is_in_several_threads |=
                number->forward != NONE && tracks[number->forward] != tracks[sequence->slice];
            number->forward = sequence->slice;
        } else if (sequence->is_backward && number->forward != NONE && map_get(&backward->forward_of, root) == NONE) {
            backward->doubtful += number->is_in_several_threads;
            ok = map_put(&backward->forward_of, root, number->forward);
        }
    }
    ARRAY_FREE(order);
    ARRAY_FREE(numbers);
    symbols_free(&keys);
    return ok;
}

bool backward_link(Backward *backward, const Timeline *timeline, const Nesting *nesting) {
    return find_roots(backward, timeline, nesting) && link_by_flow(backward, timeline, nesting) &&
           link_by_number(backward, timeline);
}

void backward_free(Backward *backward) {
    ARRAY_FREE(backward->root);
    map_free(&backward->forward_of);
}
