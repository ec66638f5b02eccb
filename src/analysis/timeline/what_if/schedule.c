#include "analysis/timeline/what_if/schedule.h"

#include "analysis/timeline/step_lengths.h"
#include "timeline/steps.h"

// Only a moment that waits for nothing, such as the start of the main thread, keeps its recorded time.
static void place_moment(Schedule *replay, Scenario *scenario, uint32_t index, bool transfers_are_free) {
    const Graph *graph = scenario->graph;
    const Moment *moment = &graph->moments.items[index];
    const int64_t *times = replay->times.items;
    bool is_free = transfers_are_free && moment->part == PART_COMMUNICATION;
    int64_t time = moment->previous != NONE ? times[moment->previous] + (is_free ? 0 : scenario_own(scenario, index))
                   : moment->first_link == NONE ? moment->recorded
                                                : -ENDLESS;
    uint32_t cause = NONE;
    for (uint32_t at = moment->first_link; at != NONE; at = graph->links.items[at].next) {
        const Link *link = &graph->links.items[at];
        int64_t allowed = times[link->from] + (is_free ? 0 : scenario_lag(scenario, index, link));
        if (allowed > time) time = allowed, cause = at;
    }
    replay->times.items[index] = MAX(MIN(time, ENDLESS), graph->origin);
    replay->causes.items[index] = cause;
}

static bool only_communicates(const Graph *graph, uint32_t moment) {
    LaneKind kind = moment_lane(graph, moment)->kind;
    return kind == LANE_OF_EXCHANGER ||
           (kind != LANE_OF_THREAD && graph->moments.items[moment].flags & MOMENT_COMMUNICATES);
}

// `times` is NULL for the recorded ones.
static int64_t time_of(const Graph *graph, const int64_t *times, uint32_t moment) {
    return times ? times[moment] : graph->moments.items[moment].recorded;
}

typedef ARRAY(int64_t) Times;

// By step, and one more for work from before the trace: when the last of it is done.
static bool find_ends_of_work(const Graph *graph, const Subject *subject, const int64_t *times, Times *ends) {
    const Selection *selection = subject->selection;
    size_t count = subject->steps.count;
    if (!ARRAY_RESIZE(*ends, count + 1)) return false;
    for (size_t i = 0; i <= count; i++)
        ends->items[i] = NO_TIME;
    for (size_t i = 0; i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (!activity_is_placed(activity) || (activity->step == NONE && !precedes_steps(selection->timeline, activity)))
            continue;
        int64_t *end = &ends->items[MIN(activity->step, count)];
        *end = MAX(*end, time_of(graph, times, end_moment(subject, i)));
    }
    for (size_t track = 0; track < subject->lanes.count; track++) {
        uint32_t lane = subject->lanes.items[track], process = selection->timeline->tracks.items[track].process;
        if (lane == NONE || graph->lanes.items[lane].kind != LANE_OF_EXCHANGER) continue;
        for (uint32_t at = graph->lanes.items[lane].first; at != NONE; at = graph->moments.items[at].next) {
            const Moment *moment = &graph->moments.items[at];
            uint32_t step = step_at(selection->timeline, process, moment->recorded - subject->shift);
            if (step != NONE && moment->part == PART_COMMUNICATION && moment->own)
                ends->items[step] = MAX(ends->items[step], time_of(graph, times, at));
        }
    }
    return true;
}

// By the rule of step_lengths.h, with the times of a replay.
static bool measure_mean_step(const Graph *graph, const int64_t *times, Lengths *lengths) {
    Times ends = {0};
    double sum = 0;
    bool ok = true;
    lengths->steps = 0;
    for (const Subject *subject = graph->subjects.items; ok && subject < graph->subjects.items + graph->subjects.count;
         subject++) {
        const StepRange *ranges = subject->selection->timeline->steps.items;
        ok = !subject->steps.count || find_ends_of_work(graph, subject, times, &ends);
        int64_t done = NO_TIME;
        for (size_t i = 0; ok && i < subject->steps.count; i++) {
            StepMoments step = subject->steps.items[i];
            if (!i || ranges[i].process != ranges[i - 1].process) done = ends.items[subject->steps.count];
            if (step.start == NONE) continue;
            int64_t start = MAX(done, time_of(graph, times, step.start)) + step.backlog;
            done = MAX(MAX(ends.items[i], time_of(graph, times, step.end)), start);
            sum += (double)(done - start);
            lengths->steps++;
        }
    }
    lengths->step = lengths->steps ? (int64_t)(sum / (double)lengths->steps) : 0;
    ARRAY_FREE(ends);
    return ok;
}

bool measure_recorded(const Graph *graph, Lengths *lengths) {
    lengths->run = graph->end - graph->start;
    return measure_mean_step(graph, NULL, lengths);
}

// To overlap communication, all else is placed as if transfers took no time, and they are then placed beside it.
bool schedule_replay(Schedule *replay, Scenario *scenario) {
    const Graph *graph = scenario->graph;
    const uint32_t *order = graph->order.items, *end = order + graph->order.count;
    if (scenario->failed || !ARRAY_EXTEND(replay->times, graph->moments.count) ||
        !ARRAY_EXTEND(replay->causes, graph->moments.count))
        return false;
    for (const uint32_t *moment = order; moment < end; moment++)
        place_moment(replay, scenario, *moment, scenario->overlaps);
    for (const uint32_t *moment = order; scenario->overlaps && moment < end; moment++)
        if (only_communicates(graph, *moment)) place_moment(replay, scenario, *moment, false);
    const int64_t *times = replay->times.items;
    replay->last = *order;
    for (const uint32_t *moment = order; moment < end; moment++)
        if (times[*moment] >= times[replay->last]) replay->last = *moment;
    replay->lengths.run = times[replay->last] - graph->origin + graph->margin;
    return measure_mean_step(graph, times, &replay->lengths);
}

void schedule_free(Schedule *replay) {
    ARRAY_FREE(replay->times);
    ARRAY_FREE(replay->causes);
}
