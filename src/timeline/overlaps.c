// Kernels that overlap on one stream. Programmatic launch lets one start early, but they still end in order.
#include <stdio.h>

#include "base/cxx_name.h"
#include "base/utf8.h"
#include "timeline/activities.h"

static bool is_allowed(const Device *device, const Activity *earlier, const Activity *later) {
    return device->overlaps == OVERLAPS_ALLOWED && later->start > earlier->start &&
           activity_end(later) >= activity_end(earlier);
}

// Where the trace does not describe a device, the kernels that it runs may.
static void judge_by_kernels(Timeline *timeline) {
    for (const Label *label = timeline->labels.items; label < timeline->labels.items + timeline->labels.count; label++)
        if (label->kind == SLICE_ACTIVITY && name_has(timeline, label->name, NAME_MAY_START_EARLY) &&
            timeline->devices.items[label->device].overlaps == OVERLAPS_UNKNOWN)
            timeline->devices.items[label->device].overlaps = OVERLAPS_ALLOWED;
}

static bool name_overlapper(Timeline *timeline, const Activity *activity) {
    Buffer name = {0};
    cxx_short_name(&name, activity_name(timeline, activity));
    Text kept = buffer_view(&name);
    kept.length = MIN(kept.length, sizeof timeline->damage.overlapper - 1);
    while (!is_utf8(kept))
        kept.length--;
    snprintf(timeline->damage.overlapper, sizeof timeline->damage.overlapper, "%.*s", TEXT_ARGS(kept));
    bool ok = !name.failed;
    buffer_free(&name);
    return ok;
}

// A device whose work is told by name has tracks that are not streams, and may overlap freely.
bool find_stream_overlaps(Timeline *timeline) {
    ARRAY(const Activity *) last_to_end = {0}; // by track
    const Activity *first = NULL, *blamed = NULL;
    judge_by_kernels(timeline);
    if (!ARRAY_EXTEND(last_to_end, timeline->tracks.count)) return false;
    for (const Activity *activity = timeline->activities.items;
         activity < timeline->activities.items + timeline->activities.count; activity++) {
        const Label *label = activity_label(timeline, activity);
        const Device *device = &timeline->devices.items[label->device];
        if (label->work == WORK_MEMORY || !activity_is_placed(activity) || !activity->duration ||
            device->is_classed_by_name)
            continue;
        const Activity **earlier = &last_to_end.items[label->track];
        // Ids can be missing, which puts several devices on one track.
        if (*earlier && *earlier < timeline->activities.items + device->first_activity) *earlier = NULL;
        if (*earlier && *earlier != blamed && activity->start < activity_end(*earlier) &&
            !is_allowed(device, *earlier, activity)) {
            blamed = *earlier;
            if (!first || blamed->slice < first->slice) first = blamed;
            damage_note(&timeline->damage, DAMAGE_STREAM_OVERLAP, AT_EVENT, slice_record(timeline, blamed->slice));
        }
        if (!*earlier || activity_end(activity) >= activity_end(*earlier)) *earlier = activity;
    }
    ARRAY_FREE(last_to_end);
    return !first || name_overlapper(timeline, first);
}
