#include "timeline/cut.h"

#include <inttypes.h>

#include "base/symbols.h"

bool cut_is_wanted(const CutOptions *options) {
    return options->start != NO_TIME || options->end != NO_TIME || options->first_step >= 0 || options->device >= 0 ||
           options->tracks;
}

// An id must match whole; a name may hold the text.
static bool is_asked_for(const Timeline *timeline, const Track *track, const char *const *wanted) {
    const Process *process = &timeline->processes.items[track->process];
    for (; wanted && *wanted; wanted++) {
        if (text_is(timeline_text(timeline, track->id), *wanted) ||
            text_is(timeline_text(timeline, process->id), *wanted))
            return true;
        uint32_t names[] = {track->name, process->name, process->labels};
        int64_t number;
        for (size_t i = 0; i < COUNT_OF(names) && !text_to_int(text_of(*wanted), &number); i++)
            if (text_has_any_case(timeline_text(timeline, names[i]), *wanted)) return true;
    }
    return !wanted;
}

static bool is_of_other_device(const Cut *cut, const Timeline *timeline, const Label *label) {
    return cut->device >= 0 && label->kind == SLICE_ACTIVITY &&
           timeline->devices.items[label->device].id != cut->device;
}

// A track goes with the devices whose work it carries.
static void choose_tracks(Cut *cut, const Timeline *timeline, const char *const *wanted) {
    const Label *labels = timeline->labels.items, *end = labels + timeline->labels.count;
    bool *is_kept = cut->tracks.items;
    memset(is_kept, true, timeline->tracks.count);
    for (const Label *label = labels; label < end; label++)
        if (is_of_other_device(cut, timeline, label)) is_kept[label->track] = false;
    for (const Label *label = labels; label < end; label++)
        if (label->kind == SLICE_ACTIVITY && !is_of_other_device(cut, timeline, label)) is_kept[label->track] = true;
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        is_kept[i] &= is_asked_for(timeline, &timeline->tracks.items[i], wanted);
        cut->processes.items[timeline->tracks.items[i].process] |= is_kept[i];
    }
}

static bool narrow_to_steps(Cut *cut, const Timeline *timeline, const CutOptions *options, ws_error *error) {
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (const StepRange *step = timeline->steps.items; step < timeline->steps.items + timeline->steps.count; step++) {
        if (step->number < options->first_step || step->number > options->last_step) continue;
        start = MIN(start, step->start);
        end = MAX(end, step->end);
    }
    cut->start = MAX(cut->start, start);
    cut->end = MIN(cut->end, end);
    return start <= end || FAIL(error, WS_ERROR_ARGUMENT, "there is no step %" PRId64 "; `summary` lists the steps",
                                options->first_step);
}

static bool overlaps(const Cut *cut, int64_t start, int64_t end) {
    return cut_holds_time(cut, start) || (start != NO_TIME && start < cut->start && end > cut->start);
}

static bool keeps_label(const Cut *cut, const Timeline *timeline, const Label *label) {
    return cut->tracks.items[label->track] && !is_of_other_device(cut, timeline, label);
}

// A step owns the device work that was launched in it, whenever that ran.
static void judge_slices(Cut *cut, const Timeline *timeline, bool is_by_step) {
    for (size_t slice = 0; slice < slice_count(timeline); slice++)
        cut->slices.items[slice] = overlaps(cut, slice_start(timeline, slice), slice_end(timeline, slice)) &&
                                   keeps_label(cut, timeline, slice_label(timeline, slice));
    for (size_t i = 0; is_by_step && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        if (activity->launch != NONE)
            cut->slices.items[activity->slice] = cut_holds_time(cut, activity->launch_start) &&
                                                 keeps_label(cut, timeline, activity_label(timeline, activity));
    }
    for (size_t i = 0; i < timeline->async_spans.count; i++) {
        const AsyncSpan *span = &timeline->async_spans.items[i];
        cut->spans.items[i] = overlaps(cut, span->start, span->end_record == NO_RECORD ? INT64_MAX : span->end) &&
                              keeps_label(cut, timeline, timeline_label(timeline, span->label));
    }
}

// A counter holds its value until the next sample, so the last one before the piece belongs to it.
static bool judge_counters(Cut *cut, const Timeline *timeline) {
    const Counter *samples = timeline->counters.items;
    Symbols series = {0}; // the `link` is that last sample
    bool ok = true;
    for (uint32_t i = 0; ok && i < timeline->counters.count; i++) {
        uint32_t parts[] = {label_process(timeline, samples[i].label), timeline_label(timeline, samples[i].label)->name,
                            samples[i].series};
        if (!cut->processes.items[parts[0]]) continue;
        cut->counters.items[i] = cut_holds_time(cut, samples[i].time);
        if (samples[i].time >= cut->start) continue;
        Symbol *last = symbols_intern(&series, (Text){(const char *)parts, sizeof parts});
        ok = last != NULL;
        if (ok && (last->link == NONE || samples[last->link].time <= samples[i].time)) last->link = i;
    }
    for (size_t i = 0; ok && cut->start < timeline->facts.end && i < series.by_id.count; i++)
        cut->counters.items[series.by_id.items[i]->link] = true;
    symbols_free(&series);
    return ok;
}

bool cut_prepare(Cut *cut, const Timeline *timeline, const CutOptions *options, int64_t origin, ws_error *error) {
    cut->start = options->start == NO_TIME ? INT64_MIN : origin + options->start;
    cut->end = options->end == NO_TIME ? INT64_MAX : origin + options->end;
    cut->device = options->device;
    if (options->first_step >= 0 && !narrow_to_steps(cut, timeline, options, error)) return false;
    if (!ARRAY_RESIZE(cut->slices, slice_count(timeline)) || !ARRAY_RESIZE(cut->spans, timeline->async_spans.count) ||
        !ARRAY_EXTEND(cut->counters, timeline->counters.count) || !ARRAY_RESIZE(cut->tracks, timeline->tracks.count) ||
        !ARRAY_EXTEND(cut->processes, timeline->processes.count))
        return fail_memory(error);
    choose_tracks(cut, timeline, options->tracks);
    judge_slices(cut, timeline, options->first_step >= 0);
    return judge_counters(cut, timeline) || fail_memory(error);
}

void cut_free(Cut *cut) {
    ARRAY_FREE(cut->slices);
    ARRAY_FREE(cut->spans);
    ARRAY_FREE(cut->counters);
    ARRAY_FREE(cut->tracks);
    ARRAY_FREE(cut->processes);
}
