// What holds up the main thread of a job that has no device work.
#include "analysis/timeline/stakes/stakes.h"
#include "base/sort.h"
#include "timeline/nesting.h"

enum { MOSTLY_PERCENT = 50 };

// From its first step to its last, if it has any.
static HostSpan chosen_span(const Stakes *stakes, uint32_t process, uint32_t track, bool *has_steps) {
    const Timeline *timeline = stakes->timeline;
    HostSpan span = {INT64_MAX, INT64_MIN, track};
    for (const StepRange *step = timeline->steps.items; step < timeline->steps.items + timeline->steps.count; step++)
        if (step->process == process) span = (HostSpan){MIN(span.start, step->start), MAX(span.end, step->end), track};
    *has_steps = span.start <= span.end;
    Span places = nesting_track(&timeline->nesting, track);
    for (size_t place = places.first; !*has_steps && place < places.end; place++) {
        uint32_t slice = timeline->nesting.order.items[place];
        span =
            (HostSpan){MIN(span.start, slice_start(timeline, slice)), MAX(span.end, slice_end(timeline, slice)), track};
    }
    int64_t start, end;
    selection_bounds(stakes->selection, process, &start, &end);
    return (HostSpan){MAX(span.start, start), MIN(span.end, end), track};
}

// By start.
static bool list_exchanges_elsewhere(const Timeline *timeline, uint32_t main_track, KeyedArray *exchanges) {
    for (uint32_t track = 0; track < timeline->tracks.count; track++) {
        if (track == main_track || timeline->tracks.items[track].process != timeline->tracks.items[main_track].process)
            continue;
        Span places = nesting_track(&timeline->nesting, track);
        for (const uint32_t *slice = timeline->nesting.order.items + places.first;
             slice < timeline->nesting.order.items + places.end; slice++)
            if (slice_label(timeline, *slice)->role == EXCHANGES_ON_HOST &&
                !ARRAY_ADD(*exchanges, (Keyed){slice_start(timeline, *slice), *slice}))
                return false;
    }
    return sort_keyed(exchanges);
}

// While a helper thread is in a collective, the main thread waits for it unless it is at work.
static bool add_exchange(HostDelays *delays, HostSpan span, uint32_t slice, HostSpans *taken) {
    if (!span_walk_begin(&delays->walk, span)) return false;
    Overlap overlap;
    for (bool has_more = true; has_more;) {
        has_more = span_walk_next(&delays->walk, &overlap);
        if (has_more && overlap.label->kind != SLICE_OPERATOR &&
            (overlap.label->role == DOES_ANYTHING || overlap.label->role >= WAITS_FOR_OTHERS))
            continue;
        HostSpan wait = {span.start, has_more ? overlap.start : span.end, span.track};
        if (wait.end > wait.start &&
            (!host_delays_add_as(delays, EXCHANGES_ON_HOST, wait, slice) || !ARRAY_ADD(*taken, wait)))
            return false;
        if (has_more) span.start = MAX(span.start, overlap.end);
    }
    return true;
}

static bool split_time(HostDelays *delays, HostSpan whole) {
    const Timeline *timeline = delays->walk.timeline;
    KeyedArray exchanges = {0};
    HostSpans taken = {0};
    bool ok = list_exchanges_elsewhere(timeline, whole.track, &exchanges);
    int64_t done = whole.start;
    for (const Keyed *exchange = exchanges.items; ok && exchange < exchanges.items + exchanges.count; exchange++) {
        HostSpan span = {MAX(exchange->key, done), MIN(slice_end(timeline, exchange->index), whole.end), whole.track};
        ok = span.end <= span.start || add_exchange(delays, span, exchange->index, &taken);
        done = MAX(done, span.end);
    }
    done = whole.start;
    for (size_t i = 0; ok && i <= taken.count; i++) {
        HostSpan span = {done, i < taken.count ? taken.items[i].start : whole.end, whole.track};
        ok = span.end <= span.start || host_delays_add(delays, span);
        if (i < taken.count) done = taken.items[i].end;
    }
    ARRAY_FREE(exchanges);
    ARRAY_FREE(taken);
    return ok;
}

// Some time between operators is usual, so this is a warning only if it is most.
static void weigh_silence(Stakes *stakes, const HostSpans *rest, Stake like) {
    stakes->failed |= !frames_count(&stakes->frames, rest);
    like.code = "untraced-host";
    like.time = stakes->frames.whole - stakes->frames.shown;
    like.is_mild = !is_at_least(like.time, like.whole, MOSTLY_PERCENT);
    Stake *stake =
        stakes->frames.shown && is_at_least(like.time, like.whole, SEVERE_PERCENT) ? stakes_add(stakes, like) : NULL;
    if (!stake) return;
    buffer_string(&stake->headline, "The main thread is in no operator, range or frame for ");
    stake_write_amount(stake);
    buffer_string(&stake->detail, " The trace cannot tell what it does then.");
    buffer_string(&stake->advice,
                  "Profile with Python stacks (with_stack=True, or `warpsight record`), or mark ranges.");
}

static void weigh_process(Stakes *stakes, uint32_t process) {
    const Facts *facts = &stakes->timeline->facts;
    uint32_t track = main_track_of(stakes->timeline, process);
    bool has_steps;
    HostSpan span = track == NONE ? (HostSpan){0} : chosen_span(stakes, process, track, &has_steps);
    // A short-lived process says little of the job.
    if (span.end <= span.start ||
        (!has_steps && stakes->selection->is_whole && span.end - span.start < (facts->end - facts->start) / 2))
        return;
    HostDelays delays = {{stakes->timeline}};
    Stake like = {.whole = span.end - span.start, .device = -1, .step = -1};
    // Without steps it may be a launcher or a server, whose job is to wait.
    stakes->failed |= !split_time(&delays, span) || (!has_steps && !host_delays_dissolve(&delays, WAITS_FOR_OTHERS));
    if (!stakes->failed) weigh_delays(stakes, &delays, like);
    if (!stakes->failed && has_steps) weigh_silence(stakes, &delays.of[DOES_ANYTHING].spans, like);
    host_delays_free(&delays);
}

void weigh_host_alone(Stakes *stakes) {
    const Timeline *timeline = stakes->timeline;
    ARRAY(bool) is_telling = {0}; // by process
    stakes->failed |= !ARRAY_EXTEND(is_telling, timeline->processes.count);
    for (uint32_t label = 0; !stakes->failed && label < timeline->labels.count; label++)
        is_telling.items[label_process(timeline, label)] |= timeline_label(timeline, label)->role != DOES_ANYTHING ||
                                                            timeline_label(timeline, label)->kind == SLICE_STEP;
    for (uint32_t process = 0; !stakes->failed && process < is_telling.count; process++)
        if (is_telling.items[process]) weigh_process(stakes, process);
    ARRAY_FREE(is_telling);
}
