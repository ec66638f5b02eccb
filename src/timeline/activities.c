#include "timeline/activities.h"

#include <stdatomic.h>

#include "timeline/order.h"
#include "timeline/steps.h"

// One ordering serves all three. Its groups are each device, then each process's steps, then the synchronising calls.
typedef struct Gatherer {
    Timeline *timeline;
    Indexes order, first;
    size_t shares;
    atomic_bool has_launches, lacks_launches;
} Gatherer;

static uint32_t group_of(const Timeline *timeline, uint32_t index) {
    const Label *label = timeline_label(timeline, index);
    uint32_t devices = (uint32_t)timeline->devices.count;
    if (label->kind == SLICE_ACTIVITY) return label->device;
    if (label->kind == SLICE_STEP) return devices + label_process(timeline, index);
    return label->kind == SLICE_API_CALL && name_has(timeline, label->name, NAME_SYNCHRONIZES)
               ? devices + (uint32_t)timeline->processes.count
               : NONE;
}

static bool gather(Gatherer *gatherer) {
    const Timeline *timeline = gatherer->timeline;
    Indexes groups = {0};
    bool ok = ARRAY_RESIZE(groups, timeline->labels.count);
    for (uint32_t label = 0; ok && label < groups.count; label++)
        groups.items[label] = group_of(timeline, label);
    ok = ok && order_slices(timeline, &groups, timeline->devices.count + timeline->processes.count + 1, TIES_AS_READ,
                            &gatherer->order, &gatherer->first);
    ARRAY_FREE(groups);
    return ok;
}

static bool add_steps_and_syncs(const Gatherer *gatherer) {
    Timeline *timeline = gatherer->timeline;
    size_t first_step = gatherer->first.items[timeline->devices.count],
           first_sync = gatherer->first.items[timeline->devices.count + timeline->processes.count];
    for (size_t i = first_sync; i < gatherer->order.count; i++) {
        uint32_t slice = gatherer->order.items[i];
        if (slice_is_placed(timeline, slice) &&
            !ARRAY_ADD(timeline->syncs, (SyncCall){slice_start(timeline, slice), slice_end(timeline, slice), slice,
                                                   slice_process(timeline, slice)}))
            return false;
    }
    return steps_add(timeline, gatherer->order.items + first_step, first_sync - first_step);
}

static bool fill_from_slices(void *context, size_t share, size_t worker) {
    (void)worker;
    const Gatherer *gatherer = context;
    const Timeline *timeline = gatherer->timeline;
    const SliceNumbers *ids = &timeline->correlations;
    Span span = span_share(timeline->activities.count, share, gatherer->shares);
    for (size_t i = span.first, row = 0; i < span.end; i++) {
        uint32_t slice = gatherer->order.items[i];
        row = slice_numbers_seek(ids, slice, row);
        timeline->activities.items[i] = (Activity){
            .start = slice_start(timeline, slice),
            .duration = slice_duration(timeline, slice),
            .correlation = row < ids->count && ids->items[row].slice == slice ? ids->items[row].number : NO_ID,
            .slice = slice,
            .label = timeline->slices.label.items[slice],
            .launch = NONE,
            .launch_label = NONE,
            .step = NONE};
    }
    return true;
}

static bool fill_from_launches(void *context, size_t share, size_t worker) {
    (void)worker;
    Gatherer *gatherer = context;
    const Timeline *timeline = gatherer->timeline;
    Span span = span_share(timeline->activities.count, share, gatherer->shares);
    bool has_launches = false, lacks_launches = false;
    for (size_t i = span.first; i < span.end; i++) {
        Activity *activity = &timeline->activities.items[i];
        lacks_launches |= activity->launch == NONE;
        if (activity->launch == NONE) continue;
        activity->launch_start = slice_start(timeline, activity->launch);
        activity->launch_end = slice_end(timeline, activity->launch);
        activity->launch_label = timeline->slices.label.items[activity->launch];
        activity->step = step_at(timeline, activity_process(timeline, activity), activity->launch_start);
        has_launches = true;
    }
    if (has_launches) gatherer->has_launches = true;
    if (lacks_launches) gatherer->lacks_launches = true;
    return true;
}

// Correlation ids count up, so work without a launch that has a lower one than all launched work is older than they.
static void find_backlog(Timeline *timeline, const Device *device) {
    Activity *first = timeline->activities.items + device->first_activity, *end = first + device->activity_count;
    uint64_t least_id = NO_ID;
    int64_t first_start = INT64_MAX;
    for (const Activity *activity = first; activity < end; activity++) {
        if (activity->launch == NONE) continue;
        least_id = MIN(least_id, activity->correlation);
        if (activity_is_placed(activity)) first_start = MIN(first_start, activity->start);
    }
    for (Activity *activity = first; activity < end; activity++)
        activity->is_backlog =
            activity->launch == NONE && activity->correlation && activity->correlation != NO_ID &&
            activity_is_placed(activity) &&
            (activity->start < first_start || (activity->correlation < least_id && least_id != NO_ID));
}

bool activities_derive(Timeline *timeline) {
    Gatherer gatherer = {timeline};
    bool ok = gather(&gatherer) && add_steps_and_syncs(&gatherer) &&
              ARRAY_RESIZE(timeline->activities, gatherer.first.items[timeline->devices.count]);
    for (size_t i = 0; ok && i < timeline->devices.count; i++) {
        timeline->devices.items[i].first_activity = gatherer.first.items[i];
        timeline->devices.items[i].activity_count = gatherer.first.items[i + 1] - gatherer.first.items[i];
    }
    gatherer.shares = timeline_shares(timeline, timeline->activities.count);
    ok = ok && parallel_for(gatherer.shares, gatherer.shares, fill_from_slices, &gatherer) &&
         link_launches_by_id(timeline) && link_launches_by_flow(timeline) &&
         parallel_for(gatherer.shares, gatherer.shares, fill_from_launches, &gatherer) &&
         find_stream_overlaps(timeline) && class_collective_launches(timeline);
    for (size_t i = 0; ok && gatherer.has_launches && gatherer.lacks_launches && i < timeline->devices.count; i++)
        find_backlog(timeline, &timeline->devices.items[i]);
    timeline->facts.has_launches = gatherer.has_launches;
    ARRAY_FREE(gatherer.order);
    ARRAY_FREE(gatherer.first);
    return ok;
}
