#include "analysis/timeline/gaps.h"

Gaps gaps_of(const Timeline *timeline, const Device *device) {
    const Activity *first = timeline->activities.items + device->first_activity;
    return (Gaps){timeline, first, first + device->activity_count, NO_TIME};
}

static int64_t launch_start(const Timeline *timeline, const Activity *activity) {
    return activity->launch == NONE ? INT64_MAX : slice_start(timeline, activity->launch);
}

// Of activities that start together, the one that was launched first ends the gap.
static const Activity *first_launched(const Gaps *gaps, int64_t start) {
    const Activity *first = gaps->at;
    for (const Activity *other = first + 1; other < gaps->end && slice_start(gaps->timeline, other->slice) == start;
         other++)
        if (launch_start(gaps->timeline, other) < launch_start(gaps->timeline, first)) first = other;
    return first;
}

static void find_causes(const Timeline *timeline, Gap *gap) {
    uint32_t launch = gap->next->launch;
    if (launch == NONE) {
        gap->of[IDLE_UNKNOWN] = gap->end - gap->start;
        return;
    }
    int64_t called = MIN(MAX(slice_start(timeline, launch), gap->start), gap->end),
            returned = MIN(MAX(slice_end(timeline, launch), gap->start), gap->end);
    gap->of[IDLE_HOST] = called - gap->start;
    gap->of[IDLE_CALL] = returned - called;
    gap->of[IDLE_QUEUED] = gap->end - returned;
}

bool gaps_next(Gaps *gaps, Gap *gap) {
    for (; gaps->at < gaps->end; gaps->at++) {
        int64_t start = slice_start(gaps->timeline, gaps->at->slice);
        if (start == NO_TIME) continue;
        if (gaps->busy_until != NO_TIME && start > gaps->busy_until) {
            *gap = (Gap){gaps->busy_until, start, .next = first_launched(gaps, start)};
            find_causes(gaps->timeline, gap);
            gaps->busy_until = start;
            return true;
        }
        gaps->busy_until = MAX(gaps->busy_until, slice_end(gaps->timeline, gaps->at->slice));
    }
    return false;
}
