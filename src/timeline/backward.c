#include "timeline/backward.h"

#include "base/sort.h"
#include "base/symbols.h"
#include "timeline/nesting.h"

typedef struct RootFinder {
    uint32_t *roots;
    const Timeline *timeline;
    const Nesting *nesting;
    size_t shares;
} RootFinder;

static bool is_engines(const Timeline *timeline, uint32_t slice) {
    return name_has(timeline, slice_label(timeline, slice)->name, NAME_OF_BACKWARD_ROOT);
}

static bool is_backward(const Timeline *timeline, const Sequence *sequence) {
    return sequence->is_backward || is_engines(timeline, sequence->slice);
}

static bool clear_roots(void *context, size_t share, size_t worker) {
    (void)worker;
    const RootFinder *finder = context;
    Span slices = span_share(slice_count(finder->timeline), share, finder->shares);
    memset(finder->roots + slices.first, 0xff, (slices.end - slices.first) * sizeof(uint32_t));
    return true;
}

// The engine's own slices are roots even inside another, as under checkpointing. Without them the outermost is.
static bool pass_roots_down(void *context, size_t track, size_t worker) {
    (void)worker;
    const RootFinder *finder = context;
    const Nesting *nesting = finder->nesting;
    Span places = nesting_track(nesting, track);
    for (size_t place = places.first; place < places.end; place++) {
        uint32_t slice = nesting->order.items[place], parent = nesting_slice(nesting, nesting->parent.items[place]);
        if (is_engines(finder->timeline, slice))
            finder->roots[slice] = slice;
        else if (parent != NONE && finder->roots[parent] != NONE)
            finder->roots[slice] = finder->roots[parent];
    }
    return true;
}

static bool find_roots(Backward *backward, const Timeline *timeline, const Nesting *nesting) {
    if (!ARRAY_RESIZE(backward->root, slice_count(timeline))) return false;
    RootFinder finder = {backward->root.items, timeline, nesting, timeline_shares(timeline, slice_count(timeline))};
    if (!parallel_for(finder.shares, finder.shares, clear_roots, &finder)) return false;
    for (const Sequence *sequence = timeline->sequences.items;
         sequence < timeline->sequences.items + timeline->sequences.count; sequence++)
        if (is_backward(timeline, sequence)) finder.roots[sequence->slice] = sequence->slice;
    return parallel_for(finder.shares, timeline->tracks.count, pass_roots_down, &finder);
}

static bool link_by_flow(Backward *backward, const Timeline *timeline, const Nesting *nesting) {
    Map starts = {0};
    size_t place = 0;
    bool ok = true;
    for (int is_end = 0; is_end < 2; is_end++) {
        for (size_t i = 0; ok && i < timeline->flows.count; i++) {
            const FlowPoint *point = &timeline->flows.items[i];
            const Label *label = timeline_label(timeline, point->label);
            if (!(label->flags & LABEL_LEADS_BACKWARD) || (point->role >= FLOW_END) != is_end) continue;
            // Ids count within a process, and stay far below 2^40.
            uint64_t key = point->id ^ (uint64_t)label_process(timeline, point->label) << 40;
            uint32_t slice = nesting_slice(nesting, nesting_near(nesting, timeline, label->track, point->time, &place)),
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
            number->is_in_several_threads |= number->forward != NONE && slice_track(timeline, number->forward) !=
                                                                            slice_track(timeline, sequence->slice);
            number->forward = sequence->slice;
        } else if (is_backward(timeline, sequence) && number->forward != NONE &&
                   map_get(&backward->forward_of, root) == NONE) {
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

// Operators that record a graph take new sequence numbers. A backward pass that is itself to be differentiated does so
// in nearly every root, and checkpointing only in the first of each region.
bool backward_find_recomputed(const Backward *backward, const Timeline *timeline, Map *slices) {
    const uint32_t records_a_graph = NONE - 1;
    const Sequence *sequences = timeline->sequences.items;
    Map first_of = {0}; // by root: its first forward operator among the sequences
    size_t roots = 0, recording = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < timeline->sequences.count; i++) {
        uint32_t root = backward->root.items[sequences[i].slice];
        roots += root == sequences[i].slice;
        if (root == NONE || is_backward(timeline, &sequences[i])) continue;
        uint32_t first = map_get(&first_of, root);
        if (first == records_a_graph || (first != NONE && sequences[first].number == sequences[i].number)) continue;
        recording += first != NONE;
        ok = map_put(&first_of, root, first == NONE ? i : records_a_graph);
    }
    for (uint32_t i = 0; ok && first_of.count && i < timeline->sequences.count; i++) {
        uint32_t root = backward->root.items[sequences[i].slice];
        if (root != NONE && !is_backward(timeline, &sequences[i]) &&
            (slice_label(timeline, root)->role == RECOMPUTES ||
             (2 * recording <= roots && map_get(&first_of, root) == records_a_graph)))
            ok = map_put(slices, sequences[i].slice, root);
    }
    map_free(&first_of);
    return ok;
}

void backward_free(Backward *backward) {
    ARRAY_FREE(backward->root);
    map_free(&backward->forward_of);
}
