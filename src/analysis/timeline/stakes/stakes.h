// The findings of a timeline's summary: what costs a job the most, each with the time at stake. Stakes can overlap, but
// a specific cause takes its time from the general one.
#pragma once

#include "analysis/analysis.h"
#include "analysis/timeline/breakdown.h"
#include "analysis/timeline/host_delays.h"
#include "base/units.h"
#include "timeline/blocking.h"

// Shares from which a loss is reported, and from which it is a warning. Two general losses that stay below the second
// cannot add up to the third.
enum { SPECIFIC_PERCENT = 5, GENERAL_PERCENT = 10, SEVERE_PERCENT = 20 };

// In ns.
enum {
    TINY_KERNEL = 10000,        // about what it costs to launch one
    LONGEST_LAUNCH_GAP = 50000, // a longer gap is more than the cost of a launch
};

typedef struct Stake {
    const char *code;
    int64_t time, whole, cases;
    int64_t device, step; // or -1
    bool is_mild;         // it is no warning, however large
    // `headline` is a sentence without its full stop, and `detail` sentences with a space before each.
    Buffer headline, detail, advice;
    int64_t others;     // devices or processes that have it too
    double least_share; // among all that have it
} Stake;

// Want of memory is remembered in `failed`.
typedef struct Stakes {
    const Timeline *timeline;
    const Selection *selection;
    Frames frames; // for any use
    ARRAY(Stake) all;
    bool failed;
} Stakes;

static inline bool is_at_least(int64_t time, int64_t whole, int percent) {
    return time > 0 && (double)time * 100 >= (double)whole * percent;
}

// NULL if another device or process has more of the same at stake. Otherwise it is for the caller to word, at once.
Stake *stakes_add(Stakes *stakes, Stake stake);
bool stakes_have(const Stakes *stakes, const char *code);
// As in "1.20 ms, 12.0% of its span".
void stake_write_amount(Stake *stake);
// Adds where in the user's code those spans lie.
void stake_locate(Stakes *stakes, Stake *stake, const HostSpans *spans, const char *what);

// delays.c. Reports the delays that are large, and makes the others part of the rest. `like` has the whole and the
// device.
void weigh_delays(Stakes *stakes, HostDelays *delays, Stake like);
const char *code_of_delay(HostRole role);

// One in each of the other files.
void weigh_idle_time(Stakes *stakes, const Device *device, const Breakdown *parts, const BlockingCalls *calls);
void weigh_device_work(Stakes *stakes, const Device *device, const Breakdown *parts);
void weigh_host_alone(Stakes *stakes);
void weigh_steps(Stakes *stakes);
