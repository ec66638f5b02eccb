// What can be derived only once the whole timeline is there.
#include <stdlib.h>

#include "base/sort.h"
#include "timeline/timeline.h"

#define SECOND INT64_C(1000000000)

typedef struct Extent {
    int64_t start, end;
} Extent;

static void widen(Extent *extent, int64_t start, int64_t end) {
    if (start == NO_TIME) return;
    extent->start = MIN(extent->start, start);
    extent->end = MAX(extent->end, end);
}

// A start of 0 is legal. It is the profiler's mark for "not recorded" only if the rest of the trace is far away.
static bool is_zeroed(bool is_activity, int64_t duration, Extent rest) {
    int64_t gap = rest.start, span = rest.end - rest.start;
    if (gap <= span) return false;
    if (is_activity && !duration && gap >= SECOND && gap / 100 > span) return true;
    // A slice that reaches the rest may be its real root, unless that would have lasted for days.
    return gap >= (duration < gap ? 3600 : 24 * 3600) * SECOND;
}

static Extent unplace_zeroed_slices(Timeline *timeline) {
    Slices *slices = &timeline->slices;
    Extent rest = {INT64_MAX, INT64_MIN};
    size_t zeros = 0;
    for (size_t slice = 0; slice < slices->count; slice++) {
        if (slice_start(timeline, slice))
            widen(&rest, slice_start(timeline, slice), slice_end(timeline, slice));
        else
            zeros++;
    }
    Extent all = rest;
    for (size_t slice = 0; zeros && slice < slices->count; slice++) {
        int64_t *duration = &slices->duration.items[slice];
        if (slice_start(timeline, slice)) continue;
        if (rest.start > rest.end || !is_zeroed(slice_kind(timeline, slice) == SLICE_ACTIVITY, *duration, rest)) {
            widen(&all, 0, *duration);
            continue;
        }
        damage_note(&timeline->damage, DAMAGE_ZEROED_TIME, AT_EVENT, slices->record.items[slice]);
        slices->start.items[slice] = NO_TIME;
        if (*duration >= rest.start) *duration = 0; // it was measured from the false start
    }
    return all;
}

static void close_unclosed_slices(Timeline *timeline) {
    int64_t latest = NO_TIME;
    if (!timeline->unclosed.count) return;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        latest = MAX(latest, slice_end(timeline, slice));
    for (size_t i = 0; i < timeline->instants.count; i++)
        latest = MAX(latest, timeline->instants.items[i].time);
    for (size_t i = 0; i < timeline->unclosed.count; i++)
        timeline->slices.duration.items[timeline->unclosed.items[i]] =
            latest - slice_start(timeline, timeline->unclosed.items[i]);
}

static void find_extent(Timeline *timeline) {
    Extent extent = unplace_zeroed_slices(timeline);
    if (extent.start > extent.end) {
        for (size_t i = 0; i < timeline->instants.count; i++)
            widen(&extent, timeline->instants.items[i].time, timeline->instants.items[i].time);
        for (size_t i = 0; i < timeline->counters.count; i++)
            widen(&extent, timeline->counters.items[i].time, timeline->counters.items[i].time);
        for (size_t i = 0; i < timeline->async_spans.count; i++) {
            const AsyncSpan *span = &timeline->async_spans.items[i];
            widen(&extent, span->start, MAX(span->start, span->end));
        }
    }
    for (size_t i = 0; i < timeline->allocations.count; i++)
        widen(&extent, timeline->allocations.items[i].time, timeline->allocations.items[i].time);
    if (extent.start > extent.end) return;
    timeline->start = extent.start;
    timeline->end = extent.end;
}

static bool is_communication(Text name, const char *const *patterns) {
    for (; patterns && *patterns; patterns++)
        if (text_has_any_case(name, *patterns)) return true;
    return text_has_any_case(name, "nccl") || text_has_any_case(name, "rccl");
}

static bool find_communication(Timeline *timeline, const char *const *patterns) {
    enum { UNSEEN, NO, YES };
    uint8_t *verdicts = calloc(timeline->names.by_id.count, 1);
    if (!verdicts) return false;
    for (size_t i = 0; i < timeline->activities.count; i++) {
        Activity *activity = &timeline->activities.items[i];
        uint8_t *verdict = &verdicts[timeline->slices.name.items[activity->slice]];
        if (activity->work != WORK_COMPUTE) continue;
        if (*verdict == UNSEEN) *verdict = is_communication(slice_name(timeline, activity->slice), patterns) ? YES : NO;
        if (*verdict == YES) activity->work = WORK_COMMUNICATION;
    }
    free(verdicts);
    return true;
}

static int compare_devices(const void *left, const void *right) {
    const Device *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->process, b->process);
}

// Sorts the devices by id and gives each its range of activities. `places` maps an old index to the new one.
static void order_devices(Timeline *timeline, uint32_t *places) {
    Device *devices = timeline->devices.items;
    for (size_t i = 0; i < timeline->activities.count; i++)
        devices[timeline->activities.items[i].device].activity_count++;
    for (size_t i = 0; i < timeline->devices.count; i++)
        devices[i].first_activity = i;
    ARRAY_SORT(timeline->devices, compare_devices);
    for (size_t i = 0, before = 0; i < timeline->devices.count; i++) {
        places[devices[i].first_activity] = (uint32_t)i;
        devices[i].first_activity = before;
        before += devices[i].activity_count;
        devices[i].activity_count = 0;
    }
    map_free(&timeline->device_index);
}

static bool order_activities(Timeline *timeline) {
    size_t count = timeline->activities.count;
    KeyedArray order = {0};
    ARRAY(Activity) unsorted = {0};
    ARRAY(uint32_t) places = {0};
    bool ok =
        ARRAY_RESERVE(order, count) && ARRAY_RESERVE(unsorted, count) && ARRAY_RESERVE(places, timeline->devices.count);
    for (size_t i = 0; ok && i < count; i++) {
        unsorted.items[i] = timeline->activities.items[i];
        order.items[order.count++] = (Keyed){slice_start(timeline, unsorted.items[i].slice), (uint32_t)i};
    }
    ok = ok && sort_keyed(&order);
    if (ok) order_devices(timeline, places.items);
    for (size_t i = 0; ok && i < count; i++) {
        Activity activity = unsorted.items[order.items[i].index];
        activity.device = places.items[activity.device];
        Device *device = &timeline->devices.items[activity.device];
        timeline->activities.items[device->first_activity + device->activity_count++] = activity;
    }
    ARRAY_FREE(order);
    ARRAY_FREE(unsorted);
    ARRAY_FREE(places);
    return ok;
}

// Correlation ids count within a process, and a device's events do not say whose they are. If several processes use
// one id, as in traces that were pasted together, the launch cannot be known.
#define AMBIGUOUS (NONE - 1)

static uint32_t better_launch(const Timeline *timeline, uint32_t known, uint32_t call) {
    if (known == NONE) return call;
    if (known == AMBIGUOUS || slice_process(timeline, known) != slice_process(timeline, call)) return AMBIGUOUS;
    return slice_start(timeline, call) < slice_start(timeline, known) ? call : known;
}

// A graph launch has many activities. The first of them gathers the answer for all.
static bool link_launches(Timeline *timeline) {
    Activity *activities = timeline->activities.items;
    const uint64_t *correlations = timeline->slices.correlation.items;
    Map first_of = {0};
    bool ok = map_reserve(&first_of, timeline->activities.count);
    for (size_t i = timeline->activities.count; ok && i--;) {
        activities[i].launch = NONE;
        if (correlations[activities[i].slice] != NO_ID)
            ok = map_put(&first_of, correlations[activities[i].slice], (uint32_t)i);
    }
    for (uint32_t call = 0; ok && first_of.count && call < timeline->slices.count; call++) {
        if (slice_kind(timeline, call) != SLICE_API_CALL || !slice_is_placed(timeline, call)) continue;
        uint32_t first = map_get(&first_of, correlations[call]);
        if (first != NONE) activities[first].launch = better_launch(timeline, activities[first].launch, call);
    }
    for (size_t i = 0; ok && i < timeline->activities.count; i++) {
        uint32_t first = map_get(&first_of, correlations[activities[i].slice]);
        if (first != NONE)
            activities[i].launch = activities[first].launch == AMBIGUOUS ? NONE : activities[first].launch;
    }
    map_free(&first_of);
    return ok;
}

// A device whose work is told by name has tracks that are not streams, and may overlap freely.
static bool find_stream_overlaps(Timeline *timeline) {
    ARRAY(int64_t) busy_until = {0};
    if (!ARRAY_RESERVE(busy_until, timeline->tracks.count)) return false;
    for (size_t i = 0; i < timeline->devices.count; i++) {
        const Device *device = &timeline->devices.items[i];
        const Activity *first = timeline->activities.items + device->first_activity,
                       *end = first + device->activity_count;
        if (device->is_classed_by_name) continue;
        for (const Activity *activity = first; activity < end; activity++)
            busy_until.items[timeline->slices.track.items[activity->slice]] = NO_TIME;
        for (const Activity *activity = first; activity < end; activity++) {
            uint32_t slice = activity->slice;
            if (activity->work == WORK_MEMORY || !slice_is_placed(timeline, slice) || !slice_duration(timeline, slice))
                continue;
            int64_t *until = &busy_until.items[timeline->slices.track.items[slice]];
            if (slice_start(timeline, slice) < *until)
                damage_note(&timeline->damage, DAMAGE_STREAM_OVERLAP, AT_EVENT, timeline->slices.record.items[slice]);
            *until = MAX(*until, slice_end(timeline, slice));
        }
    }
    ARRAY_FREE(busy_until);
    return true;
}

bool timeline_finish(Timeline *timeline, const char *const *communication_patterns) {
    close_unclosed_slices(timeline);
    find_extent(timeline);
    if (!timeline->activities.count) return true;
    return find_communication(timeline, communication_patterns) && order_activities(timeline) &&
           link_launches(timeline) && link_launches_by_flow(timeline) && find_stream_overlaps(timeline);
}
