#include "timeline/dependencies.h"

// Activities in groups, and ordered within each.
typedef struct Listed {
    int64_t key;
    uint32_t group, activity;
} Listed;

typedef ARRAY(Listed) Listing;

static uint32_t slice_of(const Timeline *timeline, uint32_t activity) {
    return timeline->activities.items[activity].slice;
}

static bool sort_listing(Listing *listing) {
    KeyedArray order = {0};
    Listing sorted = {0};
    bool ok = ARRAY_RESERVE(order, listing->count) && ARRAY_RESERVE(sorted, listing->count);
    for (uint32_t i = 0; ok && i < listing->count; i++)
        order.items[order.count++] = (Keyed){listing->items[i].key, i};
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++)
        order.items[i].key = (int32_t)listing->items[order.items[i].index].group;
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++)
        sorted.items[sorted.count++] = listing->items[order.items[i].index];
    ARRAY_FREE(order);
    ARRAY_FREE(*listing);
    *listing = sorted;
    return ok;
}

// The place after all of the group whose keys are at most `key`. Groups compare as signed, which keeps NONE near 0.
static size_t place_after(const Listing *listing, uint32_t group, int64_t key) {
    size_t low = 0;
    for (size_t high = listing->count; low < high;) {
        size_t middle = (low + high) / 2;
        const Listed *item = &listing->items[middle];
        if ((int32_t)item->group < (int32_t)group || (item->group == group && item->key <= key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t activity_at(const Listing *listing, uint32_t group, size_t place) {
    return place < listing->count && listing->items[place].group == group ? listing->items[place].activity : NONE;
}

static uint32_t last_until(const Listing *listing, uint32_t group, int64_t key) {
    return activity_at(listing, group, place_after(listing, group, key) - 1);
}

static uint32_t later_to_end(const Timeline *timeline, uint32_t a, uint32_t b) {
    if (a == NONE || b == NONE) return MIN(a, b);
    return slice_end(timeline, slice_of(timeline, b)) > slice_end(timeline, slice_of(timeline, a)) ? b : a;
}

static bool chain_streams(Dependencies *dependencies, const Timeline *timeline) {
    ARRAY(uint32_t) last = {0};
    if (!ARRAY_RESERVE(last, timeline->tracks.count)) return false;
    memset(last.items, 0xff, timeline->tracks.count * sizeof(uint32_t));
    for (uint32_t i = 0; i < timeline->activities.count; i++) {
        uint32_t slice = slice_of(timeline, i), *before = &last.items[timeline->slices.track.items[slice]];
        dependencies->previous.items[i] = dependencies->awaited.items[i] = NONE;
        if (!slice_is_placed(timeline, slice)) continue;
        // Ids can be missing, which puts the work of several devices on one track.
        if (*before != NONE && timeline->activities.items[*before].device == timeline->activities.items[i].device)
            dependencies->previous.items[i] = *before;
        dependencies->streams += dependencies->previous.items[i] == NONE;
        *before = i;
    }
    ARRAY_FREE(last);
    return true;
}

// Correlation ids count up as a process makes its calls.
static bool follow_waits(Dependencies *dependencies, const Timeline *timeline) {
    const uint64_t *correlations = timeline->slices.correlation.items;
    Listing launched = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && timeline->waits.count && i < timeline->activities.count; i++) {
        uint32_t slice = slice_of(timeline, i);
        if (slice_is_placed(timeline, slice) && correlations[slice] <= INT64_MAX)
            ok = ARRAY_ADD(launched, (Listed){(int64_t)correlations[slice], timeline->slices.track.items[slice], i});
    }
    ok = ok && sort_listing(&launched);
    for (size_t i = 0; ok && i < timeline->waits.count; i++) {
        const StreamWait *wait = &timeline->waits.items[i];
        uint32_t awaited = last_until(&launched, wait->awaited_track, (int64_t)wait->awaited_correlation),
                 waiting = activity_at(&launched, wait->track,
                                       place_after(&launched, wait->track, (int64_t)correlations[wait->slice]));
        if (waiting == NONE || awaited == NONE) continue;
        dependencies->recorded_waits++;
        dependencies->awaited.items[waiting] = later_to_end(timeline, dependencies->awaited.items[waiting], awaited);
    }
    ARRAY_FREE(launched);
    return ok;
}

// No profiler records the edges of a graph. A node is taken to have waited for the last one that ended before it.
static bool follow_graphs(Dependencies *dependencies, const Timeline *timeline) {
    Listing nodes = {0};
    Map sizes = {0};
    bool ok = true;
    for (int is_counted = 0; is_counted < 2; is_counted++) {
        for (uint32_t i = 0; ok && i < timeline->activities.count; i++) {
            const Activity *activity = &timeline->activities.items[i];
            if (activity->launch == NONE || !slice_is_placed(timeline, activity->slice)) continue;
            uint32_t size = map_get(&sizes, activity->launch);
            if (!is_counted)
                ok = map_put(&sizes, activity->launch, size + 1 + (size == NONE));
            else if (size > 1 && slice_duration(timeline, activity->slice))
                ok = ARRAY_ADD(nodes, (Listed){slice_end(timeline, activity->slice), activity->launch, i});
        }
    }
    ok = ok && sort_listing(&nodes);
    for (size_t i = 0; ok && i < nodes.count; i++) {
        uint32_t node = nodes.items[i].activity, *awaited = &dependencies->awaited.items[node];
        *awaited =
            later_to_end(timeline, *awaited,
                         last_until(&nodes, nodes.items[i].group, slice_start(timeline, slice_of(timeline, node))));
    }
    ARRAY_FREE(nodes);
    map_free(&sizes);
    return ok;
}

bool dependencies_find(Dependencies *dependencies, const Timeline *timeline) {
    return ARRAY_EXTEND(dependencies->previous, timeline->activities.count) &&
           ARRAY_EXTEND(dependencies->awaited, timeline->activities.count) && chain_streams(dependencies, timeline) &&
           (dependencies->streams < 2 ||
            (follow_waits(dependencies, timeline) && follow_graphs(dependencies, timeline)));
}

void dependencies_free(Dependencies *dependencies) {
    ARRAY_FREE(dependencies->previous);
    ARRAY_FREE(dependencies->awaited);
}

static bool add_call(BlockingCalls *calls, const Timeline *timeline, uint32_t slice) {
    return ARRAY_ADD(*calls, (BlockingCall){slice_end(timeline, slice), slice_process(timeline, slice), slice, NONE});
}

static bool ends_during(const Timeline *timeline, uint32_t slice, uint32_t call) {
    return slice_end(timeline, slice) >= slice_start(timeline, call) &&
           slice_end(timeline, slice) <= slice_end(timeline, call);
}

static bool gather_calls(BlockingCalls *calls, const Timeline *timeline) {
    enum { SYNCHRONIZES = 1, COPIES };
    ARRAY(uint8_t) roles = {0};
    bool ok = ARRAY_EXTEND(roles, timeline->names.by_id.count);
    for (uint32_t name = 0; name < roles.count; name++) {
        Text text = timeline_text(timeline, name);
        roles.items[name] = text_find(text, "Synchronize")      ? SYNCHRONIZES
                            : text_has_any_case(text, "memcpy") ? COPIES
                                                                : 0;
    }
    const uint32_t *names = timeline->slices.name.items;
    for (uint32_t slice = 0; ok && slice < timeline->slices.count; slice++)
        if (roles.items[names[slice]] == SYNCHRONIZES && slice_kind(timeline, slice) == SLICE_API_CALL &&
            slice_is_placed(timeline, slice))
            ok = add_call(calls, timeline, slice);
    for (size_t i = 0; ok && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        if (activity->work == WORK_MEMORY && activity->launch != NONE &&
            roles.items[names[activity->launch]] == COPIES && ends_during(timeline, activity->slice, activity->launch))
            ok = add_call(calls, timeline, activity->launch);
    }
    ARRAY_FREE(roles);
    return ok;
}

static int compare_calls(const void *left, const void *right) {
    const BlockingCall *a = left, *b = right;
    if (a->process != b->process) return COMPARE(a->process, b->process);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->activity, b->activity);
}

bool blocking_calls_find(BlockingCalls *calls, const Timeline *timeline) {
    Listing ends = {0};
    bool ok = gather_calls(calls, timeline);
    for (uint32_t i = 0; ok && calls->count && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        uint32_t process = activity->launch == NONE ? NONE : slice_process(timeline, activity->launch);
        if (slice_is_placed(timeline, activity->slice))
            ok = ARRAY_ADD(ends, (Listed){slice_end(timeline, activity->slice), process, i});
    }
    ok = ok && sort_listing(&ends);
    size_t kept = 0;
    for (size_t i = 0; ok && i < calls->count; i++) {
        BlockingCall call = calls->items[i];
        call.activity =
            later_to_end(timeline, last_until(&ends, call.process, call.end), last_until(&ends, NONE, call.end));
        if (call.activity != NONE && ends_during(timeline, slice_of(timeline, call.activity), call.slice))
            calls->items[kept++] = call;
    }
    calls->count = kept;
    ARRAY_SORT(*calls, compare_calls);
    ARRAY_FREE(ends);
    return ok;
}

const BlockingCall *blocking_call_before(const BlockingCalls *calls, uint32_t process, int64_t time) {
    BlockingCall probe = {time, process, NONE, NONE};
    size_t low = 0;
    for (size_t high = calls->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_calls(&calls->items[middle], &probe) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && calls->items[low - 1].process == process ? &calls->items[low - 1] : NULL;
}
