#include "timeline/dependencies.h"

#include "base/sort.h"

// Activities in groups, and ordered within each.
typedef struct Listed {
    int64_t key;
    uint32_t group, activity;
} Listed;

typedef ARRAY(Listed) Listing;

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
    const Listed *items = listing->items;
    return FIRST_FAILING(at, 0, listing->count,
                         items[at].group != group ? (int32_t)items[at].group < (int32_t)group : items[at].key <= key);
}

static uint32_t activity_at(const Listing *listing, uint32_t group, size_t place) {
    return place < listing->count && listing->items[place].group == group ? listing->items[place].activity : NONE;
}

static uint32_t last_until(const Listing *listing, uint32_t group, int64_t key) {
    return activity_at(listing, group, place_after(listing, group, key) - 1);
}

static bool chain_streams(Dependencies *dependencies, const Selection *selection) {
    const Timeline *timeline = selection->timeline;
    const Activity *activities = selection->activities.items;
    Indexes last = {0};
    if (!ARRAY_RESERVE(last, timeline->tracks.count)) return false;
    memset(last.items, 0xff, timeline->tracks.count * sizeof(uint32_t));
    for (uint32_t i = 0; i < selection->activities.count; i++) {
        const Label *label = activity_label(timeline, &activities[i]);
        uint32_t *before = &last.items[label->track];
        dependencies->previous.items[i] = dependencies->awaited.items[i] = NONE;
        if (!activity_is_placed(&activities[i])) continue;
        // Ids can be missing, which puts the work of several devices on one track.
        if (*before != NONE && activity_label(timeline, &activities[*before])->device == label->device)
            dependencies->previous.items[i] = *before;
        dependencies->streams += dependencies->previous.items[i] == NONE;
        *before = i;
    }
    ARRAY_FREE(last);
    return true;
}

// Correlation ids count up as a process makes its calls.
static bool follow_waits(Dependencies *dependencies, const Selection *selection) {
    const Timeline *timeline = selection->timeline;
    Listing launched = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && timeline->waits.count && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (activity_is_placed(activity) && activity->correlation <= INT64_MAX)
            ok = ARRAY_ADD(launched,
                           (Listed){(int64_t)activity->correlation, activity_label(timeline, activity)->track, i});
    }
    ok = ok && sort_listing(&launched);
    for (size_t i = 0; ok && i < timeline->waits.count; i++) {
        const StreamWait *wait = &timeline->waits.items[i];
        uint32_t awaited = last_until(&launched, wait->awaited_track, (int64_t)wait->awaited_correlation),
                 waiting = activity_at(&launched, wait->track,
                                       place_after(&launched, wait->track, (int64_t)wait->correlation));
        if (waiting == NONE || awaited == NONE) continue;
        ok = ARRAY_ADD(dependencies->recorded, (RecordedWait){waiting, awaited});
        dependencies->awaited.items[waiting] = later_to_end(selection, dependencies->awaited.items[waiting], awaited);
    }
    ARRAY_FREE(launched);
    return ok;
}

// No profiler records the edges of a graph. A node is taken to have waited for the last one that ended before it.
static bool follow_graphs(Dependencies *dependencies, const Selection *selection) {
    Listing nodes = {0};
    ARRAY(uint8_t) sizes = {0}; // by the slice of a launch, up to 2
    bool ok = ARRAY_EXTEND(sizes, slice_count(selection->timeline));
    for (int is_counted = 0; is_counted < 2; is_counted++) {
        for (uint32_t i = 0; ok && i < selection->activities.count; i++) {
            const Activity *activity = &selection->activities.items[i];
            if (activity->launch == NONE || !activity_is_placed(activity)) continue;
            uint8_t *size = &sizes.items[activity->launch];
            if (!is_counted)
                *size = *size ? 2 : 1;
            else if (*size > 1 && activity->duration)
                ok = ARRAY_ADD(nodes, (Listed){activity_end(activity), activity->launch, i});
        }
    }
    ok = ok && sort_listing(&nodes);
    for (size_t i = 0; ok && i < nodes.count; i++) {
        uint32_t node = nodes.items[i].activity, *awaited = &dependencies->awaited.items[node];
        *awaited = later_to_end(selection, *awaited,
                                last_until(&nodes, nodes.items[i].group, selection->activities.items[node].start));
    }
    ARRAY_FREE(nodes);
    ARRAY_FREE(sizes);
    return ok;
}

// When all that is known of it would have let it start.
static int64_t ready_time(const Dependencies *dependencies, const Selection *selection, uint32_t index) {
    const Activity *activity = &selection->activities.items[index];
    uint32_t before = later_to_end(selection, dependencies->previous.items[index], dependencies->awaited.items[index]);
    return MAX(before == NONE ? NO_TIME : activity_end(&selection->activities.items[before]),
               activity->launch == NONE ? NO_TIME : activity->launch_end);
}

// An activity that starts late for no known reason, and just after one of another stream has ended, waited for that.
static bool infer_waits(Dependencies *dependencies, const Selection *selection) {
    enum { USUAL_DELAY = 10000, LONGEST_HANDOVER = 100000 }; // ns
    const Timeline *timeline = selection->timeline;
    const Activity *activities = selection->activities.items;
    Listing ends = {0};
    bool ok = ARRAY_RESIZE(dependencies->inferred, selection->activities.count);
    for (uint32_t i = 0; ok && i < selection->activities.count; i++)
        if (activity_is_placed(&activities[i]) && activities[i].duration)
            ok = ARRAY_ADD(ends,
                           (Listed){activity_end(&activities[i]), activity_label(timeline, &activities[i])->device, i});
    ok = ok && sort_listing(&ends);
    for (uint32_t i = 0; ok && i < selection->activities.count; i++) {
        int64_t start = activities[i].start, ready = ready_time(dependencies, selection, i);
        uint32_t last = start != NO_TIME && ready < start - USUAL_DELAY
                            ? last_until(&ends, activity_label(timeline, &activities[i])->device, start)
                            : NONE;
        int64_t end = last == NONE ? NO_TIME : activity_end(&activities[last]);
        dependencies->inferred.items[i] = end > ready && start - end <= LONGEST_HANDOVER ? last : NONE;
    }
    ARRAY_FREE(ends);
    return ok;
}

bool dependencies_find(Dependencies *dependencies, const Selection *selection) {
    return ARRAY_RESIZE(dependencies->previous, selection->activities.count) &&
           ARRAY_RESIZE(dependencies->awaited, selection->activities.count) && chain_streams(dependencies, selection) &&
           (dependencies->streams < 2 ||
            (follow_waits(dependencies, selection) && follow_graphs(dependencies, selection) &&
             (dependencies->recorded.count || infer_waits(dependencies, selection))));
}

void dependencies_free(Dependencies *dependencies) {
    ARRAY_FREE(dependencies->previous);
    ARRAY_FREE(dependencies->awaited);
    ARRAY_FREE(dependencies->inferred);
    ARRAY_FREE(dependencies->recorded);
}
