#include "convert/cut.h"

#include <inttypes.h>

enum { UNDECIDED, DROPPED, KEPT };

bool cut_is_wanted(const CutOptions *options) {
    return options->start != NO_TIME || options->end != NO_TIME || options->first_step >= 0 || options->tracks;
}

static Text track_key(Cut *cut, Text pid, Text tid) {
    cut->key.length = 0;
    buffer_add(&cut->key, &pid.length, sizeof pid.length);
    buffer_text(&cut->key, pid);
    buffer_text(&cut->key, tid);
    return buffer_view(&cut->key);
}

static bool is_track_kept(Cut *cut, Text pid, Text tid) {
    return symbols_find(&cut->kept_tracks, track_key(cut, pid, tid)) != NULL;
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

static bool choose_tracks(Cut *cut, const Timeline *timeline, const char *const *wanted, ws_error *error) {
    for (size_t i = 0; i < timeline->tracks.count; i++) {
        const Track *track = &timeline->tracks.items[i];
        Text pid = timeline_text(timeline, timeline->processes.items[track->process].id);
        if (!is_asked_for(timeline, track, wanted)) continue;
        if (!symbols_intern(&cut->kept_tracks, track_key(cut, pid, timeline_text(timeline, track->id))) ||
            !symbols_intern(&cut->kept_processes, pid) || cut->key.failed)
            return fail_memory(error);
    }
    return true;
}

static bool narrow_to_steps(Cut *cut, const Timeline *timeline, const CutOptions *options, ws_error *error) {
    int64_t start = INT64_MAX, end = INT64_MIN, number;
    for (size_t slice = 0; slice < timeline->slices.count; slice++) {
        if (slice_kind(timeline, slice) != SLICE_STEP || !slice_is_placed(timeline, slice) ||
            !slice_step_number(timeline, slice, &number))
            continue;
        if (number < options->first_step || number > options->last_step) continue;
        start = MIN(start, slice_start(timeline, slice));
        end = MAX(end, slice_end(timeline, slice));
    }
    cut->start = MAX(cut->start, start);
    cut->end = MIN(cut->end, end);
    return start <= end || FAIL(error, WS_ERROR_ARGUMENT, "there is no step %" PRId64 "; `summary` lists the steps",
                                options->first_step);
}

static bool is_within(const Cut *cut, int64_t time) {
    return time >= cut->start && time < cut->end;
}

static bool overlaps(const Cut *cut, int64_t start, int64_t end) {
    return is_within(cut, start) || (start != NO_TIME && start < cut->start && end > cut->start);
}

static bool is_kept(Cut *cut, const Timeline *timeline, uint32_t index) {
    const Track *track = &timeline->tracks.items[index];
    return is_track_kept(cut, timeline_text(timeline, timeline->processes.items[track->process].id),
                         timeline_text(timeline, track->id));
}

// A step owns the device work that was launched in it, whenever that ran.
static bool judge_slices(Cut *cut, const Timeline *timeline, bool is_by_step) {
    const uint32_t *records = timeline->slices.record.items;
    if (!ARRAY_EXTEND(cut->verdicts, timeline->records)) return false;
    for (size_t slice = 0; slice < timeline->slices.count; slice++) {
        bool is_in = overlaps(cut, slice_start(timeline, slice), slice_end(timeline, slice));
        cut->verdicts.items[records[slice]] =
            is_in && is_kept(cut, timeline, timeline->slices.track.items[slice]) ? KEPT : DROPPED;
    }
    for (size_t i = 0; i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        uint8_t *verdict = &cut->verdicts.items[records[activity->slice]];
        uint64_t correlation = timeline->slices.correlation.items[activity->slice];
        if (is_by_step && activity->launch != NONE)
            *verdict = is_within(cut, slice_start(timeline, activity->launch)) &&
                               is_kept(cut, timeline, timeline->slices.track.items[activity->slice])
                           ? KEPT
                           : DROPPED;
        if (correlation != NO_ID && map_get(&cut->correlations, correlation) != KEPT &&
            !map_put(&cut->correlations, correlation, *verdict))
            return false;
    }
    for (size_t i = 0; i < timeline->slice_ends.count; i++)
        cut->verdicts.items[timeline->slice_ends.items[i].record] =
            cut->verdicts.items[records[timeline->slice_ends.items[i].slice]];
    return true;
}

static void judge_async_spans(Cut *cut, const Timeline *timeline) {
    for (size_t i = 0; i < timeline->async_spans.count; i++) {
        const AsyncSpan *span = &timeline->async_spans.items[i];
        bool is_in = overlaps(cut, span->start, span->end_record == NONE ? INT64_MAX : span->end);
        cut->verdicts.items[span->record] = is_in && is_kept(cut, timeline, span->track) ? KEPT : DROPPED;
        if (span->end_record != NONE) cut->verdicts.items[span->end_record] = cut->verdicts.items[span->record];
    }
}

// A counter holds its value until the next sample, so the last one before the piece belongs to it.
static bool keep_held_counters(Cut *cut, const Timeline *timeline) {
    const Counter *samples = timeline->counters.items;
    Symbols series = {0}; // the `link` is that last sample
    bool ok = true;
    for (uint32_t i = 0; ok && i < timeline->counters.count; i++) {
        uint32_t parts[] = {samples[i].process, samples[i].name, samples[i].series};
        if (samples[i].time >= cut->start ||
            !symbols_find(&cut->kept_processes,
                          timeline_text(timeline, timeline->processes.items[samples[i].process].id)))
            continue;
        Symbol *last = symbols_intern(&series, (Text){(const char *)parts, sizeof parts});
        ok = last != NULL;
        if (ok && (last->link == NONE || samples[last->link].time <= samples[i].time)) last->link = i;
    }
    for (size_t i = 0; ok && cut->start < timeline->end && i < series.by_id.count; i++)
        cut->verdicts.items[samples[series.by_id.items[i]->link].record] = KEPT;
    symbols_free(&series);
    return ok;
}

bool cut_prepare(Cut *cut, const Timeline *timeline, const CutOptions *options, int64_t origin, ws_error *error) {
    cut->start = options->start == NO_TIME ? INT64_MIN : origin + options->start;
    cut->end = options->end == NO_TIME ? INT64_MAX : origin + options->end;
    bool is_by_step = options->first_step >= 0;
    if (!choose_tracks(cut, timeline, options->tracks, error) ||
        (is_by_step && !narrow_to_steps(cut, timeline, options, error)))
        return false;
    if (!judge_slices(cut, timeline, is_by_step) || !keep_held_counters(cut, timeline)) return fail_memory(error);
    judge_async_spans(cut, timeline);
    return true;
}

bool cut_keeps(Cut *cut, const ChromeEvent *event, uint64_t record) {
    if (record < cut->verdicts.count && cut->verdicts.items[record] != UNDECIDED)
        return cut->verdicts.items[record] == KEPT;
    Text pid, tid;
    chrome_track_ids(event->track, &pid, &tid);
    bool is_of_process = event->phase == 'C' ||
                         (event->phase == 'M' && event->name && text_starts(symbol_text(event->name), "process_"));
    if (is_of_process ? !symbols_find(&cut->kept_processes, pid) : !is_track_kept(cut, pid, tid)) return false;
    // The arrow from a launch goes with its activity. Flows of other kinds have ids of their own.
    bool is_launch_arrow =
        (event->phase == 's' || event->phase == 'f') && !event->text_id && event->category &&
        (text_is(symbol_text(event->category), "ac2g") || text_starts(symbol_text(event->category), "async"));
    uint32_t verdict = is_launch_arrow ? map_get(&cut->correlations, event->id) : NONE;
    return verdict != NONE ? verdict == KEPT : event->phase == 'M' || is_within(cut, event->time);
}

void cut_free(Cut *cut) {
    ARRAY_FREE(cut->verdicts);
    map_free(&cut->correlations);
    symbols_free(&cut->kept_tracks);
    symbols_free(&cut->kept_processes);
    buffer_free(&cut->key);
}
