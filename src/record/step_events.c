// Training steps, for a process that marks none itself. One ends where the optimizers have stepped after a backward
// pass, and the next begins there.
#include <stdio.h>

#include "base/sort.h"
#include "record/events.h"
#include "timeline/formats/vocabulary.h"

// A window that opens later than this may open in the middle of a step.
enum { LATEST_FIRST_WINDOW = 100000000 };

typedef struct Passes {
    KeyedArray optimizers, backward; // slices, by end; sequences, by start
    bool has_own_steps;
} Passes;

static bool find_passes(SpoolEvents *events, Passes *passes) {
    const Timeline *timeline = &events->builder->timeline;
    for (uint32_t slice = events->process.first_slice; slice < slice_count(timeline); slice++) {
        if (slice_kind(timeline, slice) != SLICE_RANGE) continue;
        Text name = builder_text(events->builder, slice_label(timeline, slice)->name);
        passes->has_own_steps |= text_starts(name, STEP_PREFIX);
        if (text_starts(name, "Optimizer.step#") &&
            !ARRAY_ADD(passes->optimizers, (Keyed){slice_end(timeline, slice), slice}))
            return false;
    }
    for (uint32_t i = events->process.first_sequence; passes->optimizers.count && i < timeline->sequences.count; i++)
        if (timeline->sequences.items[i].is_backward &&
            !ARRAY_ADD(passes->backward, (Keyed){slice_start(timeline, timeline->sequences.items[i].slice), i}))
            return false;
    return sort_keyed(&passes->optimizers) && sort_keyed(&passes->backward);
}

// What precedes the first step is setting up. So that one begins with the earliest operator that its backward pass
// reaches, or rather with the outermost module or operator around that. NO_TIME if there is none.
static int64_t first_start(SpoolEvents *events, const Passes *passes, size_t backward_count, uint32_t track) {
    const Timeline *timeline = &events->builder->timeline;
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < backward_count; i++)
        lowest = MIN(lowest, timeline->sequences.items[passes->backward.items[i].index].number);
    int64_t made = NO_TIME;
    for (size_t i = events->process.first_sequence; i < timeline->sequences.count; i++) {
        const Sequence *sequence = &timeline->sequences.items[i];
        if (!sequence->is_backward && sequence->number == lowest && slice_track(timeline, sequence->slice) == track)
            made = MAX(made, slice_start(timeline, sequence->slice));
    }
    int64_t start = made;
    for (uint32_t slice = events->process.first_slice; slice < slice_count(timeline); slice++)
        if (slice_start(timeline, slice) < start && made < slice_end(timeline, slice) &&
            slice_track(timeline, slice) == track &&
            (slice_kind(timeline, slice) == SLICE_OPERATOR ||
             text_starts(builder_text(events->builder, slice_label(timeline, slice)->name), "nn.Module: ")))
            start = slice_start(timeline, slice);
    return start;
}

static void add_step(SpoolEvents *events, uint32_t number, int64_t start, int64_t end) {
    char name[32];
    EventTrack track = {events->process.pid, STEP_TRACK};
    snprintf(name, sizeof name, STEP_PREFIX "%u", number);
    if (!number) events_name_thread(events, track, TEXT("steps of the optimizer"));
    events_add_slice(events, (EventSlice){UNCOUNTED,
                                          DERIVED_CATEGORY,
                                          track,
                                          start,
                                          end,
                                          NO_ID,
                                          {events_name(events, text_of(name)), .kind = SLICE_RANGE}});
}

static void add_steps(SpoolEvents *events, const Passes *passes) {
    const SpoolSession *session = &events->session;
    const Keyed *optimizers = passes->optimizers.items, *backward = passes->backward.items;
    int64_t start = NO_TIME;
    uint32_t number = 0;
    for (size_t i = 0, passed = 0; i < passes->optimizers.count; i++) {
        while (passed < passes->backward.count && backward[passed].key < optimizers[i].key)
            passed++;
        int64_t end = optimizers[i].key + session->started, window_end = events_window_end(events, end - 1);
        bool is_followed = i + 1 < passes->optimizers.count && optimizers[i + 1].key + session->started <= window_end;
        if (is_followed && passes->backward.count &&
            (passed == passes->backward.count || backward[passed].key >= optimizers[i + 1].key))
            continue;
        bool is_from_start = !session->has_windows || session->switch_times[0] - session->started < LATEST_FIRST_WINDOW;
        if (start == NO_TIME && is_from_start && window_end == events_window_end(events, session->switch_times[0])) {
            start = first_start(events, passes, passed, slice_track(&events->builder->timeline, optimizers[i].index));
            if (start != NO_TIME) start += session->started;
        }
        // An optimizer that steps as the window closes, or the process ends, has not finished a step.
        if (start != NO_TIME && start < end && end < window_end && events_window_end(events, start) == window_end)
            add_step(events, number++, start, end);
        start = end;
    }
}

void steps_end_process(SpoolEvents *events) {
    Passes passes = {0};
    if (events->process.sources & BIT(SOURCE_TORCH) && !events->failed) events->failed = !find_passes(events, &passes);
    if (!events->failed && !passes.has_own_steps) add_steps(events, &passes);
    ARRAY_FREE(passes.optimizers);
    ARRAY_FREE(passes.backward);
}
