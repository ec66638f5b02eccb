// Host time that has a name: loading data, compiling, collecting garbage and the like.
#include <inttypes.h>

#include "analysis/timeline/stakes/stakes.h"

static const struct {
    const char *code, *doing, *advice;
} ABOUT[DELAYING_ROLES] = {
    [LOADS_DATA] = {"data-loading", "loads data",
                    "Load ahead in worker processes (num_workers, prefetch_factor, persistent_workers). If there are "
                    "workers already, they are too few or their work on a sample is too slow."},
    [COMPILES] = {"recompilation", "compiles",
                  "TORCH_LOGS=recompiles says why. Keep shapes fixed by padding, or mark them dynamic; compile before "
                  "the profile if this is only warming up."},
    [COLLECTS_GARBAGE] = {"garbage-collection", "collects garbage",
                          "Call gc.freeze() after start-up, raise gc.set_threshold, or collect by hand between steps."},
    [ALLOCATES] = {"allocator-calls", "is in the driver's allocator",
                   "Allocate once and reuse. Under PyTorch this means that its cache misses: warm up first, do not "
                   "call empty_cache(), and try expandable_segments:True."},
    [LOADS_KERNELS] = {"slow-launch", "is in slow calls that launch or load kernels",
                       "A kernel's first launch loads its code, so warm up before the profile. If they were warm, the "
                       "driver is held up, as by another thread."},
    [EXCHANGES_ON_HOST] =
        {"host-communication", "communicates with other ranks",
         "The slow rank is mostly the one that waits least here. `warpsight analyze ranks` finds it."},
    [WAITS_FOR_OTHERS] = {"host-waits", "sleeps or waits for another thread",
                          "Find what it waits for; `warpsight tree` shows the other threads."},
};

const char *code_of_delay(HostRole role) {
    return ABOUT[role].code;
}

// Compiling is to be expected once, or in the first step.
static bool is_warming_up(const Timeline *timeline, const Delay *delay) {
    if (!timeline->steps.count) return delay->calls == 1;
    for (const HostSpan *span = delay->spans.items; span < delay->spans.items + delay->spans.count; span++) {
        uint32_t step = step_at(timeline, timeline->tracks.items[span->track].process, span->start);
        if (step != NONE && step && timeline->steps.items[step - 1].process == timeline->steps.items[step].process)
            return false;
    }
    return true;
}

static void report(Stakes *stakes, HostRole role, const Delay *delay, Stake like) {
    bool is_first_compile = role == COMPILES && is_warming_up(stakes->timeline, delay);
    like.code = is_first_compile ? "compilation" : ABOUT[role].code;
    like.time = delay->time;
    like.cases = delay->calls;
    Stake *stake = stakes_add(stakes, like);
    if (!stake) return;
    if (stake->device >= 0)
        buffer_format(&stake->headline, "Device %" PRId64 " is idle while the host %s, for ", stake->device,
                      ABOUT[role].doing);
    else
        buffer_format(&stake->headline, "The main thread %s for ", ABOUT[role].doing);
    stake_write_amount(stake);
    if (delay->calls > 1) buffer_format(&stake->headline, ", in %s calls", figure_count(delay->calls).text);
    Frames *frames = &stakes->frames;
    stakes->failed |= !frames_count(frames, &delay->spans);
    if (role == EXCHANGES_ON_HOST && frames->shown < frames->whole / 2)
        buffer_string(&stake->detail, " It waits while other threads carry out the collectives.");
    else if (role == COMPILES || role == COLLECTS_GARBAGE)
        frames_describe_callers(frames, &stake->detail);
    else
        frames_describe(frames, "of that", &stake->detail);
    if (is_first_compile)
        buffer_string(&stake->advice,
                      "This is warming up. Start the profile later, or keep the compiler's cache between runs.");
    else if (role == ALLOCATES && delay->longest > delay->time / 2)
        buffer_format(
            &stake->advice,
            "One call of %s makes most of it, as when the driver or a library starts up. Warm up before the profile.",
            figure_time(delay->longest).text);
    else
        buffer_string(&stake->advice, ABOUT[role].advice);
}

void weigh_delays(Stakes *stakes, HostDelays *delays, Stake like) {
    for (HostRole role = DOES_ANYTHING + 1; role < DELAYING_ROLES; role++) {
        if (is_at_least(delays->of[role].time, like.whole, SPECIFIC_PERCENT))
            report(stakes, role, &delays->of[role], like);
        else
            stakes->failed |= !host_delays_dissolve(delays, role);
    }
}
