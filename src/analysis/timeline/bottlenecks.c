// The few things that cost a job the most, each with the time at stake. Stakes can overlap: they are not parts.
#include <inttypes.h>

#include "analysis/timeline/breakdown.h"
#include "analysis/timeline/coverage.h"
#include "analysis/timeline/gaps.h"
#include "analysis/timeline/summary.h"
#include "base/sort.h"
#include "base/units.h"
#include "timeline/blocking.h"

enum {
    MOST_SHOWN = 4,
    TINY_KERNEL = 10000,        // ns; about what it costs to launch one
    LONGEST_LAUNCH_GAP = 50000, // ns; a longer gap is more than the cost of a launch
    FEWEST_TINY_KERNELS = 50,
    FEWEST_GAPS = 3, // less than this is no pattern
    SEVERE_PERCENT = 20,
};

static const Column STAKE_COLUMNS[] = {
    {"code", WS_TYPE_TEXT, "finding", 0},
    {"device", WS_TYPE_ID, "device", 0},
    {"step", WS_TYPE_ID, "step", 0},
    {"time_ns", WS_TYPE_TIME, "at stake", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"cases", WS_TYPE_COUNT, "cases", 0},
};
static const TableKind STAKES = {"stakes", "Time at stake", COLUMNS(STAKE_COLUMNS), LAYOUT_HIDDEN, 0};

typedef enum Problem {
    HOST_BOUND,
    TINY_KERNELS,
    BLOCKING_SYNC,
    PAGEABLE_COPIES,
    EXPOSED_COMMUNICATION,
    SLOW_STEP,
    PROBLEMS
} Problem;

static const struct {
    const char *code;
    int least_percent;
    const char *remedy, *command;
} ABOUT[] = {
    [HOST_BOUND] = {"host-bound", 25,
                    "Move host work off the launching thread, or give the device more work for each launch.",
                    "analyze idle"},
    [TINY_KERNELS] = {"tiny-kernels", 10, "Fuse or batch them; if they are not in a graph yet, replay them as one.",
                      "analyze ops"},
    [BLOCKING_SYNC] = {"blocking-sync", 5,
                       "Read results back less often, as with .item() and .cpu(), so that the host can run ahead.",
                       "analyze critical-path"},
    [PAGEABLE_COPIES] = {"pageable-copies", 5, "Use pinned memory and non-blocking copies.", "analyze ops"},
    [EXPOSED_COMMUNICATION] = {"exposed-communication", 10,
                               "Overlap it with compute, or look for a rank that the others wait for.",
                               "analyze ranks"},
    [SLOW_STEP] = {"slow-step", 5, "A first step may be warming up; otherwise see what it does that the others do not.",
                   "analyze ops"},
};

typedef struct Stake {
    Problem problem;
    int64_t time, whole, cases;
    int64_t detail;  // the one more figure that its sentence has
    int64_t subject; // the number of the device or step
    int64_t others;  // devices that have the problem too
} Stake;

static bool reaches(const Stake *stake, int percent) {
    return stake->time > 0 && (double)stake->time * 100 >= (double)stake->whole * percent;
}

static void keep_worst(Stake *worst, Stake stake) {
    if (!reaches(&stake, ABOUT[stake.problem].least_percent)) return;
    int64_t others = worst->others + (worst->time > 0);
    if (stake.time > worst->time) *worst = stake;
    worst->others = others;
}

static bool is_tiny(const Timeline *timeline, const Activity *activity) {
    return activity_work(timeline, activity) == WORK_COMPUTE && activity->duration < TINY_KERNEL;
}

// The host could have used the time that it waited to prepare the next work, but no more than that.
static int64_t lost_to_blocking(const Selection *selection, const BlockingCalls *calls, const Gap *gap, size_t *near) {
    const Activity *next = gap->next;
    const BlockingCall *call =
        next->launch == NONE
            ? NULL
            : blocking_call_before(calls, activity_process(selection->timeline, next), next->launch_start, near);
    if (!call || activity_end(&selection->activities.items[call->activity]) != gap->start) return 0;
    return MIN(gap->end - gap->start, call->end - call->start);
}

static void weigh_gaps(const Selection *selection, const Device *device, const BlockingCalls *calls, Stake *stakes) {
    const Timeline *timeline = selection->timeline;
    size_t near = 0;
    Gap gap;
    for (Gaps gaps = gaps_of(selection, device); gaps_next(&gaps, &gap);) {
        int64_t on_host = gap.of[IDLE_HOST] + gap.of[IDLE_CALL],
                blocked = lost_to_blocking(selection, calls, &gap, &near);
        stakes[HOST_BOUND].time += on_host;
        stakes[HOST_BOUND].cases += on_host > 0;
        stakes[HOST_BOUND].detail = MAX(stakes[HOST_BOUND].detail, on_host);
        stakes[BLOCKING_SYNC].time += blocked;
        stakes[BLOCKING_SYNC].cases += blocked > 0;
        if (is_tiny(timeline, gap.next))
            stakes[TINY_KERNELS].time += MIN(gap.end - gap.start, (int64_t)LONGEST_LAUNCH_GAP);
    }
    if (stakes[HOST_BOUND].cases < FEWEST_GAPS) stakes[HOST_BOUND].time = 0;
    if (stakes[BLOCKING_SYNC].cases < FEWEST_GAPS) stakes[BLOCKING_SYNC].time = 0;
}

static void weigh_device(const Selection *selection, const Device *device, const BlockingCalls *calls, Stake *worst) {
    const Timeline *timeline = selection->timeline;
    Breakdown parts = break_down(selection, device);
    Stake stakes[SLOW_STEP], *tiny = &stakes[TINY_KERNELS], *pageable = &stakes[PAGEABLE_COPIES];
    Coverage kernels = {0}, with_copies = {0};
    for (Problem problem = 0; problem < SLOW_STEP; problem++)
        stakes[problem] = (Stake){problem, .whole = parts.span, .subject = device->id};
    weigh_gaps(selection, device, calls, stakes);
    const Activity *first = device_activities(selection, device);
    for (const Activity *activity = first; activity < first + device->activity_count; activity++) {
        tiny->cases += is_tiny(timeline, activity);
        tiny->detail += activity_work(timeline, activity) != WORK_MEMORY;
        stakes[EXPOSED_COMMUNICATION].cases += activity_work(timeline, activity) == WORK_COMMUNICATION;
        if (!activity_is_placed(activity)) continue;
        int64_t start = activity->start, end = activity_end(activity);
        bool is_pageable = activity_work(timeline, activity) == WORK_MEMORY &&
                           name_has(timeline, activity_label(timeline, activity)->name, NAME_IS_PAGEABLE);
        pageable->cases += is_pageable;
        if (activity_work(timeline, activity) != WORK_MEMORY) coverage_add(&kernels, start, end);
        if (activity_work(timeline, activity) != WORK_MEMORY || is_pageable) coverage_add(&with_copies, start, end);
    }
    if (tiny->cases < FEWEST_TINY_KERNELS || 2 * tiny->cases < tiny->detail) tiny->time = 0;
    pageable->time = with_copies.length - kernels.length;
    stakes[EXPOSED_COMMUNICATION].time = parts.exposed_communication;
    stakes[EXPOSED_COMMUNICATION].detail = parts.of[WORK_COMMUNICATION];
    for (Problem problem = 0; problem < SLOW_STEP; problem++)
        keep_worst(&worst[problem], stakes[problem]);
}

// A host that runs ahead has short steps and one long wait, so a step is taken to last until its device work ends.
static bool find_finished_steps(const Selection *selection, Steps *steps) {
    const Steps *all = &selection->timeline->steps;
    if (!ARRAY_RESIZE(*steps, all->count)) return false;
    for (size_t i = 0; i < steps->count; i++)
        steps->items[i] = all->items[i];
    for (size_t i = 0; steps->count && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (activity->step != NONE && activity_is_placed(activity))
            steps->items[activity->step].end = MAX(steps->items[activity->step].end, activity_end(activity));
    }
    steps->count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (selection_holds_step(selection, i)) steps->items[steps->count++] = steps->items[i];
    return true;
}

// The slowest of a process's steps, if it takes half as long again as the median. With an even number the upper middle
// is taken, since a profiler often ends with a stub of a step.
static bool weigh_steps(const StepRange *steps, size_t count, Stake *worst) {
    KeyedArray lengths = {0};
    Stake stake = {SLOW_STEP, .cases = (int64_t)count};
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        int64_t length = MAX(steps[i].end - (i ? MAX(steps[i].start, steps[i - 1].end) : steps[i].start), 0);
        stake.whole = add_saturating(stake.whole, length);
        ok = ARRAY_ADD(lengths, (Keyed){length, i});
    }
    if (ok && count >= 3 && (ok = sort_keyed(&lengths))) {
        stake.detail = lengths.items[count / 2].key;
        stake.time = lengths.items[count - 1].key - stake.detail;
        stake.subject = steps[lengths.items[count - 1].index].number;
        if (stake.time >= stake.detail / 2 && stake.subject >= 0) keep_worst(worst, stake);
    }
    ARRAY_FREE(lengths);
    return ok;
}

static void describe(const Stake *stake, Buffer *out) {
    Figure time = figure_time(stake->time), share = figure_share((double)stake->time / (double)stake->whole),
           cases = figure_count(stake->cases), detail = figure_time(stake->detail);
    buffer_format(out, "%s %" PRId64 " ", stake->problem == SLOW_STEP ? "Step" : "Device", stake->subject);
    if (stake->problem == HOST_BOUND)
        buffer_format(out, "waits for the host for %s, %s of its span, in %s gaps of up to %s", time.text, share.text,
                      cases.text, detail.text);
    if (stake->problem == TINY_KERNELS)
        buffer_format(
            out, "runs %s of its %s kernels in under %s each, and is idle just before them for %s, %s of its span",
            cases.text, figure_count(stake->detail).text, figure_time(TINY_KERNEL).text, time.text, share.text);
    if (stake->problem == BLOCKING_SYNC)
        buffer_format(out, "runs dry %s times because the host blocks on it, which costs up to %s, %s of its span",
                      cases.text, time.text, share.text);
    if (stake->problem == PAGEABLE_COPIES)
        buffer_format(out, "spends %s, %s of its span, on nothing but %s cop%s to or from pageable memory", time.text,
                      share.text, cases.text, stake->cases == 1 ? "y" : "ies");
    if (stake->problem == EXPOSED_COMMUNICATION)
        buffer_format(out, "communicates for %s, and for %s of that, %s of its span, it computes nothing", detail.text,
                      time.text, share.text);
    if (stake->problem == SLOW_STEP)
        buffer_format(out, "takes %s, which is %s more than the usual %s",
                      figure_time(stake->time + stake->detail).text, time.text, detail.text);
    if (stake->others)
        buffer_format(out, "; the same goes for %" PRId64 " more %s", stake->others,
                      stake->problem == SLOW_STEP ? "of the processes" : "of the devices");
}

static int largest_first(const void *left, const void *right) {
    const Stake *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->problem, b->problem);
}

static bool report(const Stake *stake, size_t row, ws_table *table, ws_result *result) {
    bool is_step = stake->problem == SLOW_STEP;
    Buffer message = {0}, advice = {0};
    describe(stake, &message);
    bool is_one_gap = stake->problem == HOST_BOUND && stake->detail > stake->time / 2;
    buffer_format(&advice, "%s See `warpsight %s",
                  is_one_gap
                      ? "One gap makes most of it, which points to start-up or a stall rather than steady overhead."
                      : ABOUT[stake->problem].remedy,
                  ABOUT[stake->problem].command);
    if (is_step) buffer_format(&advice, " --step %" PRId64, stake->subject);
    buffer_string(&advice, "`.");
    TABLE_ADD(table, cell_string(ABOUT[stake->problem].code), cell_if(!is_step, cell_int(stake->subject)),
              cell_if(is_step, cell_int(stake->subject)), cell_int(stake->time), cell_share(stake->time, stake->whole),
              cell_int(stake->cases));
    bool ok = buffer_seal(&message) && buffer_seal(&advice);
    if (ok)
        result_add_finding(result,
                           (Finding){ABOUT[stake->problem].code,
                                     reaches(stake, SEVERE_PERCENT) ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO,
                                     .advice = advice.data, .table = table, .row = row},
                           "%s.", message.data);
    buffer_free(&message);
    buffer_free(&advice);
    return ok;
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    const Selection *selection = request->selection;
    Steps finished = {0}, *steps = &finished;
    ws_table *table = result_add_table(result, &STAKES);
    if (timeline->facts.is_summed) return true;
    Stake worst[PROBLEMS] = {0};
    BlockingCalls calls = {0};
    bool ok = find_finished_steps(selection, steps) && blocking_calls_find(&calls, selection);
    for (size_t i = 0; ok && i < selection->devices.count; i++)
        weigh_device(selection, &selection->devices.items[i], &calls, worst);
    for (size_t first = 0, end = 0; ok && first < steps->count; first = end) {
        while (end < steps->count && steps->items[end].process == steps->items[first].process)
            end++;
        ok = weigh_steps(steps->items + first, end - first, &worst[SLOW_STEP]);
    }
    sort_items(worst, PROBLEMS, sizeof *worst, largest_first);
    for (size_t i = 0; ok && i < MOST_SHOWN && worst[i].time; i++)
        ok = report(&worst[i], i, table, result);
    ARRAY_FREE(calls);
    ARRAY_FREE(finished);
    return ok;
}

const TimelinePass BOTTLENECKS_PASS = {run};
