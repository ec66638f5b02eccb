#include "convert/events.h"

static bool has_own_text(const ws_trace *trace) {
    return trace->format->events && (trace_can_reread(trace) || trace->pipe);
}

unsigned events_need(const ws_trace *trace, const CutOptions *cut) {
    unsigned needs = cut_is_wanted(cut) ? NEEDS_FOR_VERDICTS : 0;
    if (!trace->format->events) return NEEDS_READ & ~NEEDS_FLAWS;
    return trace_can_reread(trace) ? needs : needs | NEEDS_ARGUMENTS;
}

static Source *open_own_text(ws_trace *trace, ws_error *error) {
    Reading reading;
    Source *source = trace_begin_reading(trace, &reading, error) ? trace->format->events(&reading, error) : NULL;
    source_close(reading.source);
    return source;
}

// The texts were repaired before they were stored, so reading them shows no damage.
static Source *open_stored(Events *events, const Timeline *timeline, ws_error *error) {
    bool ok = events->verdicts.cut ? verdicts_find_records(&events->verdicts, timeline, &events->records)
                                   : ARRAY_ADD(events->records, (Span){0, timeline->facts.records});
    events->damage = timeline->damage;
    events->damage.kinds &= DAMAGE_OF_TEXT;
    return ok ? chrome_stored_events(timeline, &events->records, error) : NULL;
}

static const Timeline *load(ws_trace *trace, const CutOptions *cut, ws_error *error) {
    const Timeline *timeline = trace_load(trace, events_need(trace, cut), error);
    if (!timeline) return NULL;
    unsigned needs = !timeline->facts.has_event_texts ? NEEDS_READ & ~NEEDS_FLAWS
                     : cut_is_wanted(cut)             ? NEEDS_FOR_VERDICTS
                                                      : 0;
    return trace_timeline(trace, needs | (trace->kept & NEEDS_ARGUMENTS), error);
}

static Source *open_loaded(Events *events, ws_trace *trace, const CutOptions *cut, int64_t origin, ws_error *error) {
    const Timeline *timeline = load(trace, cut, error);
    if (!timeline) return NULL;
    bool is_cut = cut_is_wanted(cut);
    if (origin == NO_TIME) origin = timeline->facts.start == NO_TIME ? 0 : timeline->facts.start;
    if (is_cut && !cut_prepare(&events->cut, timeline, cut, MAX(MIN(origin, TIME_LIMIT), -TIME_LIMIT), error))
        return NULL;
    if (!timeline->facts.has_event_texts) {
        events->damage = timeline->damage;
        return chrome_export(timeline, is_cut ? &events->cut : NULL, error);
    }
    if (is_cut && !verdicts_prepare(&events->verdicts, timeline, &events->cut)) return NULL;
    return trace->kept & NEEDS_ARGUMENTS ? open_stored(events, timeline, error) : open_own_text(trace, error);
}

bool events_open(Events *events, ws_trace *trace, const CutOptions *cut, int64_t origin, ws_error *error) {
    events->source = has_own_text(trace) && !cut_is_wanted(cut) ? open_own_text(trace, error)
                                                                : open_loaded(events, trace, cut, origin, error);
    damage_merge(&events->damage, &trace->notices, 0);
    return events->source || fail_memory(error);
}

static uint64_t next_record(Events *events) {
    const Spans *spans = &events->records;
    while (events->span < spans->count && events->record >= spans->items[events->span].end)
        events->span++;
    if (events->span < spans->count) events->record = MAX(events->record, spans->items[events->span].first);
    return events->record++;
}

const ChromePiece *events_next(Events *events, const ReadOptions *options, ws_error *error) {
    if (!events->reader) events->reader = chrome_open_events(events->source, options, &events->damage, error);
    ChromePiece *piece = events->reader ? chrome_next(events->reader, error) : NULL;
    if (!piece || !events->verdicts.cut) return piece;
    ChromeEvents *all = (void *)piece->batch;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (verdicts_keep(&events->verdicts, &all->items[i], next_record(events))) all->items[kept++] = all->items[i];
    all->count = kept;
    return !events->verdicts.key.failed || fail_memory(error) ? piece : NULL;
}

void events_close(Events *events) {
    chrome_close(events->reader);
    source_close(events->source);
    verdicts_free(&events->verdicts);
    cut_free(&events->cut);
    ARRAY_FREE(events->records);
}
