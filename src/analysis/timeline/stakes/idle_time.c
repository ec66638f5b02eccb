// Why a device was idle. All of its idle time is either the host's, or passes with work already launched or unknown.
#include <inttypes.h>

#include "analysis/timeline/gaps.h"
#include "analysis/timeline/stakes/stakes.h"

// Times are ns.
enum {
    SLOW_LAUNCH = 500000, // a call takes a hundredth of this
    FEWEST_TINY_KERNELS = 50,
    FEWEST_GAPS = 3,           // less than this is no pattern
    DENSE_PYTHON_CALL = 20000, // with a call in each such time, recording them is a notable part of it
};

typedef struct Loss {
    int64_t time, gaps;
    int64_t longest;
    Gap longest_gap;
} Loss;

typedef struct Idleness {
    Stakes *stakes;
    Stake like;
    HostDelays delays;
    Loss on_host; // that has no named delay
    Loss blocked, before_tiny, handovers, unexplained;
    int64_t unknown, handovers_to_tiny;
    HostSpans blocking_calls;
} Idleness;

static void add_loss(Loss *loss, int64_t time, const Gap *gap) {
    loss->time += time;
    loss->gaps += time > 0;
    if (time <= loss->longest) return;
    loss->longest = time;
    loss->longest_gap = *gap;
}

static bool is_tiny(const Timeline *timeline, const Activity *activity) {
    return activity->duration < TINY_KERNEL && activity_work(timeline, activity) == WORK_COMPUTE;
}

// The host could have used the time that it waited to prepare the next work, but no more than that.
static bool add_blocking(Idleness *idleness, const BlockingCalls *calls, const Gap *gap, size_t *near) {
    const Selection *selection = idleness->stakes->selection;
    const BlockingCall *call =
        blocking_call_before(calls, activity_process(selection->timeline, gap->next), gap->next->launch_start, near);
    int64_t lost = call && activity_end(&selection->activities.items[call->activity]) == gap->start
                       ? MIN(gap->end - gap->start, call->end - call->start)
                       : 0;
    add_loss(&idleness->blocked, lost, gap);
    return !lost ||
           ARRAY_ADD(idleness->blocking_calls,
                     (HostSpan){call->start, call->start + 1, slice_track(selection->timeline, call->slice), lost});
}

static bool add_host_part(Idleness *idleness, const Gap *gap) {
    const Timeline *timeline = idleness->stakes->timeline;
    const Activity *next = gap->next;
    const Label *launch = timeline_label(timeline, next->launch_label);
    int64_t called = gap->start + gap->of[IDLE_HOST], returned = called + gap->of[IDLE_CALL],
            before = idleness->delays.of[DOES_ANYTHING].time;
    bool is_slow = gap->of[IDLE_CALL] >= SLOW_LAUNCH && launch->kind == SLICE_API_CALL &&
                   launch->role != LAUNCHES_GRAPH && activity_work(timeline, next) != WORK_MEMORY;
    HostSpan span = {gap->start, is_slow ? called : returned, launch->track};
    if (span.end > span.start && !host_delays_add(&idleness->delays, span)) return false;
    add_loss(&idleness->on_host, idleness->delays.of[DOES_ANYTHING].time - before, gap);
    return !is_slow || host_delays_add_as(&idleness->delays, LOADS_KERNELS, (HostSpan){called, returned, launch->track},
                                          next->launch);
}

static bool gather(Idleness *idleness, const Device *device, const BlockingCalls *calls) {
    size_t near = 0;
    Gap gap;
    for (Gaps gaps = gaps_of(idleness->stakes->selection, device); gaps_next(&gaps, &gap);) {
        int64_t on_device = gap.of[IDLE_QUEUED] + gap.of[IDLE_UNKNOWN];
        bool is_handover = on_device <= LONGEST_LAUNCH_GAP;
        add_loss(is_handover ? &idleness->handovers : &idleness->unexplained, on_device, &gap);
        if (!is_handover) idleness->unknown += gap.of[IDLE_UNKNOWN];
        if (is_tiny(idleness->stakes->timeline, gap.next)) {
            add_loss(&idleness->before_tiny, MIN(gap.end - gap.start, (int64_t)LONGEST_LAUNCH_GAP), &gap);
            if (is_handover) idleness->handovers_to_tiny += on_device;
        }
        if (on_device < gap.end - gap.start &&
            (!add_host_part(idleness, &gap) || !add_blocking(idleness, calls, &gap, &near)))
            return false;
    }
    return true;
}

// Begins its headline.
static Stake *add(Idleness *idleness, const char *code, int64_t time, int64_t cases) {
    Stake *stake =
        stakes_add(idleness->stakes, (Stake){code, time, idleness->like.whole, cases, idleness->like.device, -1});
    if (stake) buffer_format(&stake->headline, "Device %" PRId64 " ", stake->device);
    return stake;
}

static bool weigh_tiny_kernels(Idleness *idleness, const Device *device) {
    const Timeline *timeline = idleness->stakes->timeline;
    const Activity *first = device_activities(idleness->stakes->selection, device);
    int64_t tiny = 0, kernels = 0;
    if (!is_at_least(idleness->before_tiny.time, idleness->like.whole, GENERAL_PERCENT)) return false;
    for (const Activity *activity = first; activity < first + device->activity_count; activity++) {
        tiny += is_tiny(timeline, activity);
        kernels += activity_work(timeline, activity) != WORK_MEMORY;
    }
    if (tiny < FEWEST_TINY_KERNELS || 2 * tiny < kernels) return false;
    Stake *stake = add(idleness, "tiny-kernels", idleness->before_tiny.time, tiny);
    if (!stake) return true;
    buffer_format(&stake->headline, "runs %s of its %s kernels in under %s each, and is idle just before them for ",
                  figure_count(tiny).text, figure_count(kernels).text, figure_time(TINY_KERNEL).text);
    stake_write_amount(stake);
    buffer_string(
        &stake->advice,
        "Fuse or batch them; if they are not in a graph yet, replay them as one. See `warpsight analyze ops`.");
    return true;
}

static bool weigh_blocking(Idleness *idleness) {
    const Loss *blocked = &idleness->blocked;
    if (blocked->gaps < FEWEST_GAPS || !is_at_least(blocked->time, idleness->like.whole, SPECIFIC_PERCENT))
        return false;
    Stake *stake = add(idleness, "blocking-sync", blocked->time, blocked->gaps);
    if (!stake) return true;
    buffer_format(&stake->headline, "runs dry %s times because the host blocks on it, which costs up to ",
                  figure_count(blocked->gaps).text);
    stake_write_amount(stake);
    stake_locate(idleness->stakes, stake, &idleness->blocking_calls, "of the blocking");
    buffer_string(&stake->advice, "Read results back less often, as with .item() and .cpu(), so that the host can run "
                                  "ahead. See `warpsight analyze critical-path`.");
    return true;
}

static void write_place_of(const Idleness *idleness, const Gap *gap, Buffer *out) {
    buffer_format(out, "%s into the trace", figure_time(gap->start - idleness->stakes->timeline->facts.start).text);
}

static void advise_on_host(const Frames *frames, const char *remedy, Buffer *advice) {
    if (frames->shown < frames->whole / 2)
        buffer_string(advice, "To see what the host does then, profile with Python stacks (with_stack=True, or "
                              "`warpsight record`), or mark ranges. ");
    if (frames->python_calls > frames->whole / DENSE_PYTHON_CALL && frames->python_calls > FEWEST_TINY_KERNELS)
        buffer_format(advice,
                      "The profiler recorded a Python call every %s in that time, which itself slows the host; confirm "
                      "this in a run without stacks. ",
                      figure_time(frames->whole / frames->python_calls).text);
    buffer_format(advice, "%s See `warpsight analyze idle`.", remedy);
}

static void weigh_host(Idleness *idleness) {
    const Delay *rest = &idleness->delays.of[DOES_ANYTHING];
    const Loss *loss = &idleness->on_host;
    if (!is_at_least(rest->time, idleness->like.whole, GENERAL_PERCENT)) return;
    bool is_one_gap = loss->longest > rest->time / 2;
    Stake *stake = add(idleness, is_one_gap ? "long-gap" : "host-bound", rest->time, MAX(loss->gaps, 1));
    if (!stake) return;
    buffer_string(&stake->headline, "waits for the host for ");
    stake_write_amount(stake);
    if (is_one_gap) {
        buffer_format(&stake->headline, ", and one gap, ");
        write_place_of(idleness, &loss->longest_gap, &stake->headline);
        buffer_format(&stake->headline, ", makes %s of it",
                      loss->longest == rest->time ? "all" : figure_time(loss->longest).text);
    } else if (loss->gaps > 1) {
        buffer_format(&stake->headline, ", in %s gaps of up to %s", figure_count(loss->gaps).text,
                      figure_time(loss->longest).text);
    }
    stake_locate(idleness->stakes, stake, &rest->spans, "of that");
    advise_on_host(&idleness->stakes->frames,
                   is_one_gap
                       ? "One gap points to start-up or a stall rather than steady overhead."
                       : "Move host work off the launching thread, or give the device more work for each launch.",
                   &stake->advice);
}

// JAX's profiler has no launches to switch on: it always records a GPU's, and never a TPU's.
static const char *advice_without_launches(const Timeline *timeline) {
    return text_starts(timeline_text(timeline, timeline->facts.producer), "JAX")
               ? "See in `warpsight view` what the host's threads do during that gap."
               : "Record the host's API calls too, as with PyTorch's CPU and CUDA activities together, `nsys "
                 "profile -t cuda` or `rocprofv3 --runtime-trace`.";
}

static void weigh_device_side(Idleness *idleness, bool has_tiny_kernels) {
    const Loss *loss = &idleness->unexplained;
    int64_t handovers = idleness->handovers.time - (has_tiny_kernels ? idleness->handovers_to_tiny : 0);
    if (!is_at_least(handovers + loss->time, idleness->like.whole, GENERAL_PERCENT)) return;
    bool is_handovers = handovers > loss->time;
    Stake *stake = add(idleness, is_handovers ? "launch-gaps" : "unexplained-idle", handovers + loss->time,
                       idleness->handovers.gaps + loss->gaps);
    if (!stake) return;
    bool is_unknown = idleness->unknown > loss->time / 2;
    buffer_string(&stake->headline, is_handovers ? "is idle between one piece of work and the next for "
                                    : is_unknown ? "is idle before work whose launch is not in the trace for "
                                                 : "shows no work although some is launched and waiting, for ");
    stake_write_amount(stake);
    if (is_handovers) {
        buffer_format(&stake->headline, ", mostly in gaps of under %s", figure_time(LONGEST_LAUNCH_GAP).text);
        buffer_string(&stake->advice,
                      "That is the cost of starting each. Launch fewer and larger kernels, or replay them as a graph.");
        return;
    }
    buffer_format(&stake->detail, " The longest such gap, of %s, begins ", figure_time(loss->longest).text);
    write_place_of(idleness, &loss->longest_gap, &stake->detail);
    buffer_string(&stake->detail, ". The trace cannot tell why.");
    buffer_string(&stake->advice,
                  is_unknown
                      ? advice_without_launches(idleness->stakes->timeline)
                      : "The device may be running what was launched before the trace or by another process, or "
                        "waiting for another device, or records are missing. Synchronise before starting the profiler, "
                        "record every process on the device, and record waits (enable_cuda_sync_events).");
}

void weigh_idle_time(Stakes *stakes, const Device *device, const Breakdown *parts, const BlockingCalls *calls) {
    Idleness idleness = {stakes, {.whole = parts->span, .device = device->id, .step = -1}, {{stakes->timeline}}};
    stakes->failed |= !gather(&idleness, device, calls);
    if (!stakes->failed) {
        weigh_delays(stakes, &idleness.delays, idleness.like);
        bool explains_the_host =
            weigh_blocking(&idleness) && idleness.blocked.time > idleness.delays.of[DOES_ANYTHING].time / 3 * 2;
        if (!explains_the_host) weigh_host(&idleness);
        weigh_device_side(&idleness, weigh_tiny_kernels(&idleness, device));
    }
    host_delays_free(&idleness.delays);
    ARRAY_FREE(idleness.blocking_calls);
}
