// Events into the timeline, phase by phase.
#include "timeline/formats/chrome_load.h"

#include "timeline/formats/chrome.h"

// A list that starts with so many elements without a phase is some other JSON.
enum { PATIENCE = 1000 };

static void note(Loader *loader, DamageKind kind, uint32_t record) {
    damage_note(&loader->timeline->damage, kind, AT_EVENT, record);
}

static uint32_t link_name(Timeline *timeline, Symbol *name) {
    return name ? symbols_link(&timeline->names, name) : NO_NAME;
}

static bool link_event(Timeline *timeline, const ChromeEvent *parsed, LinkedEvent *event) {
    if (UNLIKELY(parsed->track->link == NONE)) {
        Text pid, tid;
        chrome_track_ids(parsed->track, &pid, &tid);
        parsed->track->link = timeline_track(timeline, pid, tid);
    }
    uint32_t text_id = link_name(timeline, parsed->text_id);
    event->parsed = parsed;
    event->name = link_name(timeline, parsed->name);
    event->category = link_name(timeline, parsed->category);
    event->track = parsed->track->link;
    event->id = text_id ? id_of_name(text_id) : parsed->flags & EVENT_HAS_ID ? parsed->id : NO_ID;
    return event->name != NONE && event->category != NONE && event->track != NONE && text_id != NONE;
}

// Keeps every end within the range of times, so that differences cannot overflow.
static int64_t usable_duration(Loader *loader, int64_t start, int64_t duration, uint32_t record) {
    if (LIKELY(duration >= 0 && duration <= TIME_LIMIT - MAX(start, 0))) return duration;
    note(loader, duration < 0 ? DAMAGE_NEGATIVE_DURATION : DAMAGE_NO_DURATION, record);
    return 0;
}

static bool add_sequence(Timeline *timeline, const ChromeEvent *parsed, uint32_t slice) {
    bool is_backward = parsed->flags & EVENT_IS_BACKWARD ||
                       text_starts(slice_name(timeline, slice), "autograd::engine::evaluate_function");
    return ARRAY_ADD(timeline->sequences, (Sequence){parsed->sequence, slice, is_backward});
}

static bool add_slice(Loader *loader, const LinkedEvent *event) {
    const ChromeEvent *parsed = event->parsed;
    const CategoryRule *rule = chrome_category_rule(loader, event->category);
    if (!rule) return false;
    bool is_begin = parsed->phase == 'B';
    if (!is_begin && !(parsed->flags & EVENT_HAS_DURATION)) note(loader, DAMAGE_NO_DURATION, event->record);
    int64_t duration = is_begin ? 0 : usable_duration(loader, parsed->time, parsed->duration, event->record);
    uint32_t slice =
        timeline_add_slice(loader->timeline, (Slice){parsed->time, duration, event->id, event->name, event->category,
                                                     event->track, event->record, rule->kind});
    if (parsed->flags & EVENT_HAS_SEQUENCE && !add_sequence(loader->timeline, parsed, slice)) return false;
    if (parsed->location &&
        !slice_names_set(&loader->timeline->slices.location, slice, link_name(loader->timeline, parsed->location)))
        return false;
    if (loader->reads_details && !chrome_add_relations(loader, event, slice)) return false;
    if (loader->reads_geometry && parsed->flags & EVENT_HAS_DEVICE && !chrome_add_geometry(loader, event, slice))
        return false;
    if (parsed->flags & EVENT_HAS_CALL_STACK) loader->clues |= BIT(CLUE_PROTON);
    if (parsed->flags & (EVENT_HAS_DEVICE | EVENT_GROUPS_OTHERS)) {
        SliceHint hint = {slice, parsed->flags & EVENT_HAS_DEVICE ? parsed->device : -1,
                          parsed->flags & EVENT_GROUPS_OTHERS};
        if (!ARRAY_ADD(loader->hints, hint)) return false;
    }
    if (is_begin && !ARRAY_ADD(loader->slice_marks, (Mark){parsed->time, event->track, slice, NONE, true}))
        return false;
    return !(parsed->flags & EVENT_HAS_BOUND_FLOW) || chrome_add_bound_flow(loader, event);
}

static bool add_end(Loader *loader, const LinkedEvent *event) {
    Mark mark = {event->parsed->time, event->track, (uint32_t)loader->ends.count, NONE, false};
    return ARRAY_ADD(loader->ends, (EndEvent){event->id, event->record}) && ARRAY_ADD(loader->slice_marks, mark);
}

static bool add_flow(Loader *loader, const LinkedEvent *event) {
    const ChromeEvent *parsed = event->parsed;
    if (event->category == loader->launch_flows && !loader->keeps_launch_flows) {
        loader->timeline->flows_left_out++;
        return true;
    }
    FlowRole role = parsed->phase == 's' ? FLOW_START : parsed->phase == 't' ? FLOW_STEP : FLOW_END;
    if (role == FLOW_END && !(parsed->flags & EVENT_BINDS_TO_ENCLOSING)) role = FLOW_END_AT_NEXT_SLICE;
    bool leads_backward = event->category == loader->backward_flows[0] || event->category == loader->backward_flows[1];
    return ARRAY_ADD(loader->timeline->flows, (FlowPoint){parsed->time, event->id, event->name, event->category,
                                                          event->track, (uint8_t)role, leads_backward});
}

typedef bool PhaseReader(Loader *loader, const LinkedEvent *event);

// Other phases (samples, objects, dumps, clock marks) are counted only.
static PhaseReader *const PHASE_READERS[256] = {
    ['X'] = add_slice,
    ['B'] = add_slice,
    ['E'] = add_end,
    ['s'] = add_flow,
    ['t'] = add_flow,
    ['f'] = add_flow,
    ['M'] = chrome_add_metadata,
    ['C'] = chrome_add_counters,
    ['i'] = chrome_add_instant,
    ['I'] = chrome_add_instant,
    ['R'] = chrome_add_instant,
    ['n'] = chrome_add_instant,
    ['T'] = chrome_add_instant,
    ['p'] = chrome_add_instant,
    ['b'] = chrome_add_async_mark,
    ['e'] = chrome_add_async_mark,
    ['S'] = chrome_add_async_mark,
    ['F'] = chrome_add_async_mark,
};

static bool fail_no_events(ws_error *error) {
    return FAIL(error, WS_ERROR_FORMAT, "not a trace: this JSON list holds no whole trace event");
}

static bool add_batch(Loader *loader, const ChromeBatch *batch, ws_error *error) {
    Timeline *timeline = loader->timeline;
    if (timeline->records + batch->events.count >= NONE)
        return FAIL(error, WS_ERROR_LIMIT, "more events than the limit of %u", NONE - 1);
    if (!timeline_reserve_slices(timeline, batch->events.count)) return fail_memory(error);
    for (size_t i = 0; i < batch->members.count; i++)
        if (!chrome_add_member(loader, &batch->members.items[i])) return fail_memory(error);
    for (size_t i = 0; i < batch->events.count; i++) {
        const ChromeEvent *parsed = &batch->events.items[i];
        PhaseReader *read = PHASE_READERS[(uint8_t)parsed->phase];
        LinkedEvent event = {.record = (uint32_t)timeline->records++};
        loader->events += parsed->phase != 0;
        bool is_lost = parsed->phase ? !read && parsed->flags & EVENT_HAS_DURATION : !(parsed->flags & EVENT_IS_EMPTY);
        if (is_lost) note(loader, DAMAGE_NOT_AN_EVENT, event.record);
        if (!loader->events && timeline->records >= PATIENCE) return fail_no_events(error);
        if (timeline->is_checked && !chrome_check_fields(loader, parsed, event.record)) return fail_memory(error);
        if (!read) continue;
        if (parsed->time == NO_TIME && parsed->phase != 'M') note(loader, DAMAGE_NO_TIME, event.record);
        if (!link_event(timeline, parsed, &event) || !read(loader, &event)) return fail_memory(error);
        if (UNLIKELY(event.name == loader->alloc_name || event.name == loader->free_name) &&
            !chrome_add_alloc_or_free(loader, &event))
            return fail_memory(error);
    }
    return true;
}

static int64_t latest_time(const Loader *loader) {
    const Timeline *timeline = loader->timeline;
    int64_t latest = NO_TIME;
    for (size_t slice = 0; slice < timeline->slices.count; slice++)
        if (slice_is_placed(timeline, slice)) latest = MAX(latest, slice_end(timeline, slice));
    for (size_t i = 0; i < loader->slice_marks.count; i++)
        latest = MAX(latest, loader->slice_marks.items[i].time);
    for (size_t i = 0; i < timeline->instants.count; i++)
        latest = MAX(latest, timeline->instants.items[i].time);
    return latest;
}

static bool close_slices(Loader *loader) {
    if (!loader->slice_marks.count) return true;
    if (!pair_marks(&loader->slice_marks)) return false;
    Slices *slices = &loader->timeline->slices;
    const Mark *marks = loader->slice_marks.items;
    int64_t latest = latest_time(loader);
    for (const Mark *mark = marks; mark < marks + loader->slice_marks.count; mark++) {
        uint32_t record =
            mark->is_begin ? slices->record.items[mark->payload] : loader->ends.items[mark->payload].record;
        if (mark->partner == NONE) note(loader, mark->is_begin ? DAMAGE_UNCLOSED_BEGIN : DAMAGE_SURPLUS_END, record);
        if (!mark->is_begin) continue;
        const Mark *end = mark->partner == NONE ? NULL : &marks[mark->partner];
        if (end && !ARRAY_ADD(loader->timeline->slice_ends,
                              (SliceEnd){mark->payload, loader->ends.items[end->payload].record}))
            return false;
        int64_t until = end ? end->time : latest;
        if (mark->time != NO_TIME && until != NO_TIME)
            slices->duration.items[mark->payload] = usable_duration(loader, mark->time, until - mark->time, record);
        if (end && loader->ends.items[end->payload].correlation != NO_ID)
            slices->correlation.items[mark->payload] = loader->ends.items[end->payload].correlation;
    }
    return true;
}

// A trace is a window on a longer run, so an async span with one end missing is no damage.
static bool close_async_spans(Loader *loader) {
    Timeline *timeline = loader->timeline;
    bool ok = pair_marks(&loader->async_marks);
    const Mark *marks = loader->async_marks.items;
    for (const Mark *mark = marks; ok && mark < marks + loader->async_marks.count; mark++) {
        AsyncSpan *span = mark->is_begin ? &timeline->async_spans.items[mark->payload] : NULL;
        if (mark->partner == NONE) {
            ok = timeline_note_flaw(timeline, "unpaired-async",
                                    span ? "an async span never ends" : "an async end has no begin",
                                    span ? span->record : mark->payload);
        } else if (span) {
            span->end = marks[mark->partner].time;
            span->end_record = marks[mark->partner].payload;
        }
    }
    return ok;
}

static void free_loader(Loader *loader) {
    ARRAY_FREE(loader->rules);
    ARRAY_FREE(loader->hints);
    ARRAY_FREE(loader->slice_marks);
    ARRAY_FREE(loader->async_marks);
    ARRAY_FREE(loader->ends);
    map_free(&loader->device_names);
    symbols_free(&loader->async_groups);
    buffer_free(&loader->scratch);
    buffer_free(&loader->group_key);
}

static bool name_what_is_looked_for(Loader *loader) {
    Symbols *names = &loader->timeline->names;
    loader->alloc_name = symbols_id(names, TEXT("alloc"));
    loader->free_name = symbols_id(names, TEXT("free"));
    loader->backward_flows[0] = symbols_id(names, TEXT("fwdbwd"));
    loader->backward_flows[1] = symbols_id(names, TEXT("forward_backward"));
    loader->launch_flows = symbols_id(names, TEXT("ac2g"));
    return loader->launch_flows != NONE && loader->alloc_name != NONE && loader->free_name != NONE &&
           loader->backward_flows[0] != NONE && loader->backward_flows[1] != NONE;
}

static bool conclude(Loader *loader) {
    chrome_finish_allocations(loader);
    return close_slices(loader) && close_async_spans(loader) && chrome_apply_producer_rules(loader) &&
           (!loader->timeline->is_checked || chrome_check_time_order(loader));
}

bool chrome_load(Source *source, const ReadOptions *options, Timeline *timeline, ws_error *error) {
    Loader loader = {.timeline = timeline,
                     .reads_details = options->reads_details,
                     .reads_geometry = options->reads_geometry,
                     .keeps_launch_flows = options->keeps_launch_flows};
    timeline->is_checked = options->checks_fields;
    if (!name_what_is_looked_for(&loader)) return fail_memory(error);
    ChromeReader *reader = chrome_open(source, options, &timeline->damage, error);
    for (const ChromeBatch *batch; reader && (batch = chrome_next(reader, error));)
        if (!add_batch(&loader, batch, error)) break;
    uint64_t telling =
        BIT(DAMAGE_NOT_AN_EVENT) | BIT(DAMAGE_JUNK) | (reader && chrome_is_declared(reader) ? 0 : BIT(DAMAGE_CUT));
    chrome_close(reader);
    if (!loader.events && timeline->damage.kinds & telling) fail_no_events(error);
    if (error->status == WS_OK && !conclude(&loader)) fail_memory(error);
    free_loader(&loader);
    return error->status == WS_OK;
}
