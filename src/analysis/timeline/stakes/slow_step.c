// A step that takes much longer than others like it.
#include <inttypes.h>

#include "analysis/timeline/by_name.h"
#include "analysis/timeline/stakes/stakes.h"
#include "analysis/timeline/step_lengths.h"
#include "base/cxx_name.h"
#include "base/sort.h"
#include "timeline/serving.h"

enum { FEWEST_STEPS = 3 };

static HostSpan span_of_step(const Timeline *timeline, uint32_t step) {
    const StepRange *range = &timeline->steps.items[step];
    return (HostSpan){range->start, range->end, main_track_of(timeline, range->process)};
}

// Whether a finding that there is already accounts for most of the excess.
static bool is_explained(Stakes *stakes, uint32_t slow, uint32_t usual, int64_t excess) {
    HostDelays in_slow = {{stakes->timeline}}, in_usual = in_slow;
    stakes->failed |= !host_delays_add(&in_slow, span_of_step(stakes->timeline, slow)) ||
                      !host_delays_add(&in_usual, span_of_step(stakes->timeline, usual));
    bool is_so = false;
    for (HostRole role = DOES_ANYTHING + 1; role < DELAYING_ROLES; role++)
        is_so |= in_slow.of[role].time - in_usual.of[role].time > excess / 2 &&
                 (stakes_have(stakes, code_of_delay(role)) || (role == COMPILES && stakes_have(stakes, "compilation")));
    host_delays_free(&in_slow);
    host_delays_free(&in_usual);
    return is_so;
}

// False if the device's work did not grow by much of it.
static bool blame_device(Stakes *stakes, Stake *stake, uint32_t slow, uint32_t usual) {
    const Selection *selection = stakes->selection;
    NameTotals totals;
    stakes->failed |= !name_totals_init(&totals, stakes->timeline);
    for (const Activity *activity = selection->activities.items;
         !stakes->failed && activity < selection->activities.items + selection->activities.count; activity++) {
        NameTotal *total = &totals.items[activity_label(stakes->timeline, activity)->name];
        if (activity->step == slow) add_to(&total->time, activity->duration);
        if (activity->step == usual) add_to(&total->other_time, activity->duration);
    }
    double growth = 0;
    uint32_t most = 0;
    for (uint32_t name = 0; name < totals.count; name++) {
        growth += (double)(totals.items[name].time - totals.items[name].other_time);
        if (totals.items[name].time - totals.items[name].other_time >
            totals.items[most].time - totals.items[most].other_time)
            most = name;
    }
    bool has_grown = growth > (double)stake->time / 2;
    if (has_grown) {
        buffer_string(&stake->detail, " Its device work grew, most in ");
        cxx_quoted_name(&stake->detail, timeline_text(stakes->timeline, most));
        buffer_format(&stake->detail, ": from %s to %s.", figure_time(totals.items[most].other_time).text,
                      figure_time(totals.items[most].time).text);
    }
    ARRAY_FREE(totals);
    return has_grown;
}

static void blame_host(Stakes *stakes, Stake *stake, uint32_t slow, uint32_t usual) {
    Frames *frames = &stakes->frames;
    frames_clear(frames);
    stakes->failed |= !frames_add(frames, span_of_step(stakes->timeline, usual));
    for (size_t i = 0; i < frames->all.count; i++)
        frames->all.items[i].time = -frames->all.items[i].time;
    frames->shown = -frames->shown;
    stakes->failed |= !frames_add(frames, span_of_step(stakes->timeline, slow));
    frames->whole = span_of_step(stakes->timeline, slow).end - span_of_step(stakes->timeline, slow).start -
                    (span_of_step(stakes->timeline, usual).end - span_of_step(stakes->timeline, usual).start);
    if (frames->whole < stake->time / 2) return;
    // What grew by more is offset by what shrank.
    for (size_t i = 0; i < frames->all.count; i++)
        frames->all.items[i].time = MIN(frames->all.items[i].time, frames->whole);
    frames->shown = MAX(frames->shown, 0);
    frames_describe(frames, "of the excess", &stake->detail);
}

// Steps that are not a server's all have the same.
static int64_t tokens_of(const Timeline *timeline, uint32_t step, ServingPhase *phase) {
    Load load;
    serving_load(timeline_text(timeline, timeline->steps.items[step].load), &load);
    *phase = load.phase;
    return load.tokens >= 0 ? load.tokens : MAX(load.requests, 0);
}

// With an even number the upper middle is the usual one. A first step may be warming up, so another that is slow
// matters more.
static void judge(Stakes *stakes, KeyedArray *lengths, uint32_t first, int64_t whole) {
    stakes->failed |= !sort_keyed(lengths);
    Keyed usual = lengths->items[lengths->count / 2], slow = lengths->items[lengths->count - 1],
          next = lengths->items[lengths->count - 2];
    if (slow.index == first && next.key - usual.key >= usual.key / 2 &&
        is_at_least(next.key - usual.key, whole, SPECIFIC_PERCENT))
        slow = next;
    int64_t excess = slow.key - usual.key, number = stakes->timeline->steps.items[slow.index].number;
    if (stakes->failed || excess < usual.key / 2 || number < 0 || !is_at_least(excess, whole, SPECIFIC_PERCENT) ||
        is_explained(stakes, slow.index, usual.index, excess))
        return;
    Stake *stake = stakes_add(stakes, (Stake){"slow-step", excess, whole, (int64_t)lengths->count, -1, number,
                                              .is_mild = slow.index == first});
    if (!stake) return;
    buffer_format(&stake->headline, "Step %" PRId64 " takes %s, which is %s more than the usual %s", number,
                  figure_time(slow.key).text, figure_time(excess).text, figure_time(usual.key).text);
    ServingPhase phase;
    tokens_of(stakes->timeline, slow.index, &phase);
    if (phase) buffer_format(&stake->headline, " of %s steps of its size", phase_name(phase));
    if (!blame_device(stakes, stake, slow.index, usual.index)) blame_host(stakes, stake, slow.index, usual.index);
    buffer_format(&stake->advice, "%s See `warpsight analyze ops --step %" PRId64 "`.",
                  stake->is_mild ? "It is the first, and may only be warming up."
                                 : "Find what it does that the others do not.",
                  number);
}

// Of one process. Only steps of one phase, with tokens within a quarter of one another, are compared.
static void judge_alike(Stakes *stakes, const StepLengths *lengths, Span steps) {
    enum { TOKEN_BITS = 56 };
    KeyedArray order = {0}, alike = {0};
    int64_t whole = 0;
    for (uint32_t i = (uint32_t)steps.first; i < steps.end; i++) {
        ServingPhase phase;
        int64_t tokens = tokens_of(stakes->timeline, i, &phase);
        if (lengths->items[i] < 0) continue;
        add_to(&whole, lengths->items[i]);
        if (phase || stakes->timeline->steps.items[i].load == NO_NAME)
            stakes->failed |= !ARRAY_ADD(order, (Keyed){(int64_t)phase << TOKEN_BITS | tokens, i});
    }
    uint32_t first = order.count ? order.items[0].index : NONE;
    stakes->failed |= !sort_keyed(&order);
    for (size_t at = 0; !stakes->failed && at < order.count; alike.count = 0) {
        int64_t most = order.items[at].key + (order.items[at].key & (int64_t)(BIT(TOKEN_BITS) - 1)) / 4;
        for (; at < order.count && order.items[at].key <= most; at++)
            stakes->failed |= !ARRAY_ADD(alike, (Keyed){lengths->items[order.items[at].index], order.items[at].index});
        if (!stakes->failed && alike.count >= FEWEST_STEPS) judge(stakes, &alike, first, whole);
    }
    ARRAY_FREE(order);
    ARRAY_FREE(alike);
}

void weigh_steps(Stakes *stakes) {
    const Steps *steps = &stakes->timeline->steps;
    if (steps->count < FEWEST_STEPS) return;
    StepLengths lengths = {0};
    stakes->failed |= !measure_steps(stakes->selection, &lengths);
    for (Span own = {0}; !stakes->failed && own.first < steps->count; own.first = own.end) {
        while (own.end < steps->count && steps->items[own.end].process == steps->items[own.first].process)
            own.end++;
        judge_alike(stakes, &lengths, own);
    }
    ARRAY_FREE(lengths);
}
