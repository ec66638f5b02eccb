// Events into a segment, on a worker's thread. usual_events_avx2.c has a shortcut for the commonest.
#include "timeline/formats/chrome/loading.h"
#include "timeline/operator_inputs.h"
#include "json/time.h"

static void note(const Event *event, DamageKind kind) {
    damage_note(&event->builder->timeline.damage, kind, AT_EVENT, event->record);
}

ALWAYS_INLINE bool read_time(const Event *event, unsigned slot, int64_t *time) {
    const Value *value = &event->fields->values[slot];
    return record_has(event->fields, slot) &&
           (LIKELY(quick_nanoseconds(*value, time)) || value_to_nanoseconds(*value, time));
}

static uint32_t roles_of(Text name, Text category) {
    return (text_is(name, "alloc") ? ROLE_ALLOC : 0U) | (text_is(name, "free") ? ROLE_FREE : 0U) |
           (text_is(name, "[memory]") ? ROLE_ALLOCATOR : 0U) |
           (text_is(name, "[OutOfMemory]") ? ROLE_ALLOCATOR | ROLE_EXHAUSTED : 0U) |
           (text_is(category, "ac2g") ? ROLE_LAUNCH_FLOW : 0U) |
           (text_is(name, "[memory]") || text_is(name, "[OutOfMemory]") || text_is(category, "cpu_instant_event")
                ? ROLE_INSTANT
                : 0U);
}

bool chrome_name_needs_text(Text name, Text category) {
    return roles_of(name, category);
}

// `start` has all but its name, category and track. It is not passed by value, since a copy of what was just written
// in parts makes the processor wait.
static NOINLINE bool find_label_slowly(Event *event, const Label *start) {
    Label label = *start;
    Builder *builder = event->builder;
    uint32_t pid = event_name(event, event_field(event, KEY_PID)), tid = event_name(event, event_field(event, KEY_TID));
    label.name = event_name(event, event_field(event, KEY_NAME));
    label.category = event_name(event, event_field(event, KEY_CATEGORY));
    if (pid == NONE || tid == NONE || label.name == NONE || label.category == NONE) return false;
    label.track = builder_track(builder, builder_text(builder, pid), builder_text(builder, tid));
    Text category = builder_text(builder, label.category);
    if (text_is(category, "fwdbwd") || text_is(category, "forward_backward")) label.flags |= LABEL_LEADS_BACKWARD;
    event->roles = roles_of(builder_text(builder, label.name), category);
    // PyTorch's exporter in Python gives its instants a duration, which means nothing.
    if (event->roles & ROLE_INSTANT && event->phase == 'X') label.flags &= (uint8_t)~LABEL_OF_SLICES;
    if (label.flags & LABEL_OF_SLICES && record_has(event->fields, ARG_FOREIGN) && label.track != NONE)
        chrome_label_foreign(event, &label);
    event->label = builder_label(builder, label);
    return event->label != NONE;
}

// An absent field is spelt with no bytes.
static NOINLINE void blank_absent_fields(Record *fields, const char *readable) {
    for (unsigned slot = KEY_NAME; slot <= KEY_TID; slot++)
        if (!record_has(fields, slot)) fields->values[slot] = (Value){readable};
}

ALWAYS_INLINE bool find_label(Event *event, const Label *label) {
    if (UNLIKELY(~event->fields->present & SPELT_FIELDS)) blank_absent_fields(event->fields, event->source.data);
    Value name = event->fields->values[KEY_NAME];
    LabelKey key;
    if (!label_key_make(&key, event->fields->values, label, event->phase)) return find_label_slowly(event, label);
    KnownLabel *known = known_label_place(event->into->known, &key, name);
    if (LIKELY(known_label_is(known, &key, name))) {
        event->label = known->label;
        event->roles = known->roles;
        return true;
    }
    if (!find_label_slowly(event, label)) return false;
    const char *text = builder_text(event->builder, event_label(event)->name).data;
    if (label_can_be_known(name)) *known = (KnownLabel){key, text, event->label, event->roles};
    return true;
}

static uint32_t inputs_of(const Event *event) {
    Buffer *text = &event->into->key;
    text->length = 0;
    operator_inputs_write(text, event_field(event, ARG_INPUT_DIMS), event_field(event, ARG_INPUT_TYPES),
                          event_field(event, ARG_INPUT_VALUES));
    return text->failed ? NONE : builder_name(event->builder, buffer_view(text));
}

static void label_by_args(const Event *event, Label *label) {
    const Record *fields = event->fields;
    label->device_id = chrome_device_id(fields);
    if (LIKELY(!(fields->present & LABELLING_ARGS & ~BIT(ARG_DEVICE)))) return;
    if (record_has(fields, ARG_CALL_STACK)) event->into->clues |= BIT(CLUE_PROTON);
    if (record_has(fields, ARG_KERNELS) ||
        text_starts(chrome_text(event_field(event, ARG_DESC), &event->into->scratch), "UserMarker"))
        label->flags |= LABEL_GROUPS_OTHERS;
    if (value_is_string(event_field(event, ARG_LOCATION)))
        label->location = event_name(event, fields->values[ARG_LOCATION]);
    if (value_is_string(event_field(event, ARG_PYTHON_STACK)))
        label->stack = event_name(event, fields->values[ARG_PYTHON_STACK]);
    if (event->builder->needs & NEEDS_DETAILS && value_is_list(event_field(event, ARG_INPUT_DIMS)))
        label->inputs = inputs_of(event);
}

// Its end may bring a correlation id, so it gets a row for one.
static bool add_begin(const Event *event, uint32_t slice, uint64_t correlation) {
    Builder *builder = event->builder;
    return (correlation != NO_ID || ARRAY_ADD(builder->timeline.correlations, (SliceNumber){NO_ID, slice})) &&
           ARRAY_ADD(builder->slice_marks,
                     (SliceMark){event->time, event->record, NO_ID, event_label(event)->track, slice});
}

ALWAYS_INLINE bool add_row(const Event *event, int64_t duration) {
    Builder *builder = event->builder;
    Slice row = {event->time, usable_duration(&builder->timeline.damage, event->time, duration, event->record),
                 .record = event->record, .label = event->label};
    if (!event_id(event, event_field(event, ARG_CORRELATION), &row.correlation)) return false;
    uint32_t slice = builder_add_slice(builder, row);
    if (UNLIKELY(slice == NONE)) return false;
    if (!chrome_add_numbers(builder, event->fields, slice)) return false;
    if (builder->needs & NEEDS_DETAILS && event->fields->present & RELATING_ARGS &&
        !chrome_add_relations(event, slice, row.correlation))
        return false;
    if (UNLIKELY(event->phase == 'B') && !add_begin(event, slice, row.correlation)) return false;
    return LIKELY(!record_has(event->fields, KEY_BIND_ID)) || chrome_add_bound_flow(event);
}

ALWAYS_INLINE bool add_slice(const Event *event) {
    int64_t duration = 0;
    if (LIKELY(event->phase == 'X')) {
        if (UNLIKELY(event->roles & ROLE_INSTANT)) return chrome_add_instant(event);
        if (UNLIKELY(!read_time(event, KEY_DUR, &duration))) note(event, DAMAGE_NO_DURATION);
    }
    return add_row(event, duration);
}

// Its label goes by its args, so none that is known will do.
static NOINLINE bool add_foreign_slice(Event *event, const Label *label) {
    return find_label_slowly(event, label) && add_slice(event) &&
           (!(event->roles & (ROLE_ALLOC | ROLE_FREE)) || chrome_add_alloc_or_free(event));
}

bool chrome_add_bare_slice(ChromeSegment *segment, Record *fields, int64_t start, int64_t duration) {
    Builder *builder = &segment->segment.builder;
    Event event = {segment,     builder, fields, fields->values[KEY_NAME], start, builder->timeline.facts.records++,
                   .phase = 'X'};
    Label label = {.device_id = -1, .flags = LABEL_OF_SLICES};
    if (fields->present & LABELLING_ARGS) label_by_args(&event, &label);
    return find_label(&event, &label) && add_row(&event, duration);
}

static bool add_end(const Event *event) {
    SliceMark mark = {event->time, event->record, .track = event_label(event)->track, .slice = NONE};
    return event_id(event, event_field(event, ARG_CORRELATION), &mark.correlation) &&
           ARRAY_ADD(event->builder->slice_marks, mark);
}

ALWAYS_INLINE bool add_flow(const Event *event) {
    Timeline *timeline = &event->builder->timeline;
    bool is_of_launch = event->roles & ROLE_LAUNCH_FLOW;
    timeline->facts.launch_flows += is_of_launch;
    if (is_of_launch && !(event->builder->needs & NEEDS_LAUNCH_FLOWS)) return true;
    FlowPoint point = {event->time, .record = event->record, .label = event->label,
                       .role = event->phase == 's'                              ? FLOW_START
                               : event->phase == 't'                            ? FLOW_STEP
                               : value_is(event_field(event, KEY_BINDING), "e") ? FLOW_END
                                                                                : FLOW_END_AT_NEXT_SLICE};
    FlowPoints *flows = is_of_launch ? &timeline->launch_flows : &timeline->flows;
    return event_id(event, event_field(event, KEY_ID), &point.id) && ARRAY_ADD(*flows, point);
}

// Other phases (samples, objects, dumps, clock marks) are counted only.
typedef enum PhaseKind {
    PHASE_OTHER,
    PHASE_SLICE,
    PHASE_FLOW,
    PHASE_END,
    PHASE_METADATA,
    PHASE_COUNTER,
    PHASE_INSTANT,
    PHASE_ASYNC
} PhaseKind;

static const uint8_t PHASE_KINDS[256] = {
    ['X'] = PHASE_SLICE,   ['B'] = PHASE_SLICE,    ['E'] = PHASE_END,     ['s'] = PHASE_FLOW,    ['t'] = PHASE_FLOW,
    ['f'] = PHASE_FLOW,    ['M'] = PHASE_METADATA, ['C'] = PHASE_COUNTER, ['i'] = PHASE_INSTANT, ['I'] = PHASE_INSTANT,
    ['R'] = PHASE_INSTANT, ['n'] = PHASE_INSTANT,  ['T'] = PHASE_INSTANT, ['p'] = PHASE_INSTANT, ['b'] = PHASE_ASYNC,
    ['e'] = PHASE_ASYNC,   ['S'] = PHASE_ASYNC,    ['F'] = PHASE_ASYNC};

static bool (*const RARER_READERS[])(const Event *event) = {[PHASE_END] = add_end,
                                                            [PHASE_METADATA] = chrome_add_metadata,
                                                            [PHASE_COUNTER] = chrome_add_counters,
                                                            [PHASE_INSTANT] = chrome_add_instant,
                                                            [PHASE_ASYNC] = chrome_add_async_mark};

static void pass_over(const Event *event, const ChromeWorker *worker) {
    if (event->phase ? value_to_nanoseconds(event_field(event, KEY_DUR), &(int64_t){0})
                     : !chrome_is_empty(worker, event->source))
        note(event, DAMAGE_NOT_AN_EVENT);
}

bool chrome_add_event(void *segment, ChromeWorker *worker, Value element) {
    ChromeSegment *into = segment;
    Builder *builder = &into->segment.builder;
    Event event = {into,
                   builder,
                   &worker->record,
                   element,
                   NO_TIME,
                   builder->timeline.facts.records++,
                   .phase = chrome_phase(worker)};
    PhaseKind kind = PHASE_KINDS[(uint8_t)event.phase];
    if (UNLIKELY(into->first_event == NO_RECORD) && event.phase) into->first_event = event.record;
    read_time(&event, KEY_TS, &event.time);
    if (builder->needs & NEEDS_ARGUMENTS &&
        !text_writer_add_event(&builder->texts, &builder->timeline, event.record,
                               event.phase == 'M' ? NO_TIME : event.time, value_source(element)))
        return false;
    if (builder->needs & NEEDS_FLAWS && event.phase && !chrome_check_fields(&event)) return false;
    if (UNLIKELY(kind == PHASE_OTHER)) {
        pass_over(&event, worker);
        return !worker->scratch.failed;
    }
    if (UNLIKELY(event.time == NO_TIME) && kind != PHASE_METADATA) note(&event, DAMAGE_NO_TIME);
    Label label = {.device_id = -1, .flags = kind == PHASE_SLICE ? LABEL_OF_SLICES : 0};
    if (event.fields->present & LABELLING_ARGS && kind == PHASE_SLICE) {
        label_by_args(&event, &label);
        if (UNLIKELY(record_has(event.fields, ARG_FOREIGN))) return add_foreign_slice(&event, &label);
    }
    if (!find_label(&event, &label) || !(kind == PHASE_SLICE  ? add_slice(&event)
                                         : kind == PHASE_FLOW ? add_flow(&event)
                                                              : RARER_READERS[kind](&event)))
        return false;
    into->last_label = event.label;
    into->last_roles = event.roles;
    return LIKELY(!(event.roles & (ROLE_ALLOC | ROLE_FREE))) || chrome_add_alloc_or_free(&event);
}
