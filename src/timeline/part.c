#include "timeline/part.h"

static bool starts_in_window(const Part *part, uint32_t slice) {
    const PartChoice *selection = &part->selection;
    if (!selection->start && !selection->end) return true;
    if (!slice_is_placed(part->timeline, slice)) return false;
    int64_t time = slice_start(part->timeline, slice) - part->timeline->start;
    return time >= selection->start && (!selection->end || time < selection->end);
}

static bool starts_in_chosen_step(const Part *part, uint32_t slice) {
    if (part->selection.first_step < 0) return true;
    uint32_t step = steps_holding(&part->steps, part->timeline, slice);
    return step != NONE && part->steps.items[step].number >= part->selection.first_step &&
           part->steps.items[step].number <= part->selection.last_step;
}

bool part_holds_host_slice(const Part *part, uint32_t slice) {
    return starts_in_window(part, slice) && starts_in_chosen_step(part, slice);
}

bool part_holds_step(const Part *part, size_t step) {
    return part_holds_host_slice(part, part->steps.items[step].slice);
}

static bool choose(const Part *part, Devices *devices, Activities *activities) {
    for (size_t i = 0; i < part->all_devices.count; i++) {
        Device device = part->all_devices.items[i];
        const Activity *first = part->all_activities.items + device.first_activity,
                       *end = first + device.activity_count;
        if (part->selection.device >= 0 && device.id != part->selection.device) continue;
        device.first_activity = activities->count;
        for (const Activity *activity = first; activity < end; activity++)
            if (starts_in_window(part, activity->slice) && starts_in_chosen_step(part, activity->launch) &&
                !ARRAY_ADD(*activities,
                           (Activity){activity->slice, (uint32_t)devices->count, activity->launch, activity->work}))
                return false;
        device.activity_count = activities->count - device.first_activity;
        if (device.activity_count && !ARRAY_ADD(*devices, device)) return false;
    }
    return true;
}

bool part_enter(Part *part, Timeline *timeline, PartChoice selection) {
    *part = (Part){timeline, selection, .all_activities = timeline->activities, .all_devices = timeline->devices,
                   .is_whole = selection.first_step < 0 && selection.device < 0 && !selection.start && !selection.end};
    Devices devices = {0};
    Activities activities = {0};
    if (!steps_find(&part->steps, timeline) || (!part->is_whole && !choose(part, &devices, &activities))) {
        ARRAY_FREE(devices);
        ARRAY_FREE(activities);
        ARRAY_FREE(part->steps);
        return false;
    }
    if (part->is_whole) return true;
    timeline->devices = devices;
    timeline->activities = activities;
    return true;
}

void part_leave(Part *part) {
    ARRAY_FREE(part->steps);
    if (part->is_whole) return;
    ARRAY_FREE(part->timeline->devices);
    ARRAY_FREE(part->timeline->activities);
    part->timeline->devices = part->all_devices;
    part->timeline->activities = part->all_activities;
}
