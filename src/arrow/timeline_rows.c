// A timeline's events. Each `add_` function fills the fields above it, in order.
#include <stdlib.h>

#include "arrow/slice_arguments.h"
#include "arrow/stream.h"
#include "timeline/arguments.h"
#include "timeline/nesting.h"
#include "timeline/operators.h"
#include "timeline/terms.h"

typedef struct EventKind EventKind;

typedef struct TimelineRows {
    RowSupply supply;
    const EventKind *kind;
    const Timeline *timeline; // once loaded
    size_t next, count;
    Damage damage;
    Indexes activities, places; // by slice: its activity plus 1, or 0; its place in the nesting
    size_t correlation, flow;   // the next rows of those tables
    size_t near;                // for nesting_near
    TextReader texts;
    Buffer scratch;
} TimelineRows;

struct EventKind {
    const char *name;
    const VectorField *fields;
    size_t field_count;
    size_t count_offset; // in a Timeline
    unsigned needs;
    void (*add)(TimelineRows *rows, size_t index, Vector *to);
};

static void add_name(Vector *to, const Timeline *timeline, uint32_t name) {
    vector_text(to, name == NO_NAME ? (Text){0} : timeline_text(timeline, name));
}

static void add_time(Vector *to, int64_t time) {
    vector_int_if(to, time != NO_TIME, time);
}

// clang-format off
#define NAME_FIELDS {"name", VECTOR_TEXT}, {"category", VECTOR_TEXT}
#define TRACK_FIELDS {"pid", VECTOR_TEXT}, {"tid", VECTOR_TEXT}, {"process", VECTOR_TEXT}, {"thread", VECTOR_TEXT}
// clang-format on

static void add_track(Vector *to, const Timeline *timeline, uint32_t index) {
    const Track *track = index == NONE ? &(Track){0} : &timeline->tracks.items[index];
    const Process *process = index == NONE ? &(Process){0} : &timeline->processes.items[track->process];
    add_name(to++, timeline, process->id);
    add_name(to++, timeline, track->id);
    add_name(to++, timeline, process->name);
    add_name(to, timeline, track->name);
}

// Returns the next vector.
static Vector *add_names(Vector *to, const Timeline *timeline, uint32_t label) {
    add_name(to++, timeline, timeline_label(timeline, label)->name);
    add_name(to++, timeline, timeline_label(timeline, label)->category);
    return to;
}

static void add_track_of(Vector *to, const Timeline *timeline, uint32_t label) {
    add_track(to, timeline, timeline_label(timeline, label)->track);
}

// clang-format off
static const VectorField SLICE_FIELDS[] = {
    {"id", VECTOR_INT64}, NAME_FIELDS, {"kind", VECTOR_TEXT},
    {"start_ns", VECTOR_INT64}, {"duration_ns", VECTOR_INT64}, {"self_ns", VECTOR_INT64}, {"parent", VECTOR_INT64},
    {"device", VECTOR_INT64}, {"launch", VECTOR_INT64}, {"correlation", VECTOR_UINT64}, {"location", VECTOR_TEXT},
    TRACK_FIELDS,
    {"rank", VECTOR_INT64}, {"stream", VECTOR_INT64}, {"step", VECTOR_INT64}, {"operator", VECTOR_TEXT}, SHAPES_FIELD,
    ARGUMENT_FIELDS,
};
// clang-format on
enum { TRACK_FIELD_COUNT = 4, BARE_SLICE_FIELD_COUNT = COUNT_OF(SLICE_FIELDS) - ARGUMENT_FIELD_COUNT };

// The slice of the innermost operator that holds all of it, which may be itself; or NONE.
static uint32_t operator_around(TimelineRows *rows, uint32_t slice) {
    const Timeline *timeline = rows->timeline;
    const Nesting *nesting = &timeline->operators.nesting;
    if (slice_kind(timeline, slice) == operator_kind(timeline)) return slice;
    if (!slice_is_placed(timeline, slice)) return NONE;
    uint32_t place =
        nesting_near(nesting, timeline, slice_track(timeline, slice), slice_start(timeline, slice), &rows->near);
    while (place != NONE && slice_end(timeline, nesting->order.items[place]) < slice_end(timeline, slice))
        place = nesting->parent.items[place];
    return nesting_slice(nesting, place);
}

// Device work has the step and the operator of its launch, and that operator's shapes.
static void add_context(TimelineRows *rows, uint32_t slice, const Activity *activity, Vector *to) {
    const Timeline *timeline = rows->timeline;
    const Operators *operators = &timeline->operators;
    bool is_host_work = slice_is_host_work(timeline, slice);
    uint32_t step = NONE, owner = NONE;
    if (activity) {
        step = activity->step;
        owner = nesting_slice(&operators->nesting, operators->owners.items[activity - timeline->activities.items]);
    } else if (is_host_work) {
        step = step_of_slice(timeline, slice);
        owner = operator_around(rows, slice);
    }
    int64_t stream = 0;
    bool has_stream = (activity || slice_kind(timeline, slice) == SLICE_DEVICE_NOTE) &&
                      stream_number(timeline, slice_track(timeline, slice), &stream) && stream >= 0;
    vector_int_if(to++, timeline->facts.rank >= 0, timeline->facts.rank);
    vector_int_if(to++, has_stream, stream);
    vector_int_if(to++, step_number(timeline, step) >= 0, step_number(timeline, step));
    add_name(to++, timeline, owner == NONE ? NO_NAME : slice_label(timeline, owner)->name);
    add_shapes(to, timeline, slice_label(timeline, activity && owner != NONE ? owner : slice)->inputs, &rows->scratch);
}

static void add_bare_slice(TimelineRows *rows, size_t slice, Vector *to) {
    const Timeline *timeline = rows->timeline;
    const Nesting *nesting = &timeline->nesting;
    uint32_t number = rows->activities.items[slice], place = rows->places.items[slice];
    uint32_t parent = place == NONE ? NONE : nesting_slice(nesting, nesting->parent.items[place]);
    const SliceNumber *correlation = timeline->correlations.items + rows->correlation;
    bool has_correlation = rows->correlation < timeline->correlations.count && correlation->slice == slice;
    rows->correlation += has_correlation;
    const Activity *activity = number ? &timeline->activities.items[number - 1] : NULL;
    uint32_t launch = activity ? activity->launch : NONE;
    vector_uint(to++, slice);
    to = add_names(to, timeline, timeline->slices.label.items[slice]);
    vector_string(to++, activity ? work_term(activity_work(timeline, activity))
                                 : slice_kind_term(slice_kind(timeline, slice)));
    add_time(to++, timeline->facts.is_summed ? NO_TIME : slice_start(timeline, slice));
    vector_int(to++, slice_duration(timeline, slice));
    vector_int_if(to++, place != NONE, place == NONE ? 0 : nesting->self.items[place]);
    vector_int_if(to++, parent != NONE, parent);
    vector_int_if(to++, activity, activity ? activity_device(timeline, activity)->id : 0);
    vector_int_if(to++, launch != NONE, launch);
    vector_uint_if(to++, has_correlation, has_correlation ? correlation->number : 0);
    add_name(to++, timeline, slice_label(timeline, slice)->location);
    add_track(to, timeline, slice_track(timeline, slice));
    add_context(rows, (uint32_t)slice, activity, to + TRACK_FIELD_COUNT);
}

static void add_slice(TimelineRows *rows, size_t slice, Vector *to) {
    add_bare_slice(rows, slice, to);
    add_arguments(to + BARE_SLICE_FIELD_COUNT, &rows->texts, (uint32_t)slice, &rows->scratch);
}

static const VectorField INSTANT_FIELDS[] = {NAME_FIELDS, {"time_ns", VECTOR_INT64}, TRACK_FIELDS};

static void add_instant(TimelineRows *rows, size_t index, Vector *to) {
    const Instant *instant = &rows->timeline->instants.items[index];
    to = add_names(to, rows->timeline, instant->label);
    add_time(to++, instant->time);
    add_track_of(to, rows->timeline, instant->label);
}

static const VectorField COUNTER_FIELDS[] = {{"name", VECTOR_TEXT},
                                             {"series", VECTOR_TEXT},
                                             {"time_ns", VECTOR_INT64},
                                             {"value", VECTOR_REAL},
                                             {"pid", VECTOR_TEXT}};

static void add_counter(TimelineRows *rows, size_t index, Vector *to) {
    const Counter *counter = &rows->timeline->counters.items[index];
    add_name(to++, rows->timeline, timeline_label(rows->timeline, counter->label)->name);
    add_name(to++, rows->timeline, counter->series);
    add_time(to++, counter->time);
    vector_real(to++, counter->value);
    add_name(to, rows->timeline, rows->timeline->processes.items[label_process(rows->timeline, counter->label)].id);
}

static const VectorField SPAN_FIELDS[] = {
    NAME_FIELDS, {"start_ns", VECTOR_INT64}, {"end_ns", VECTOR_INT64}, TRACK_FIELDS};

static void add_span(TimelineRows *rows, size_t index, Vector *to) {
    const AsyncSpan *span = &rows->timeline->async_spans.items[index];
    to = add_names(to, rows->timeline, span->label);
    add_time(to++, span->start);
    add_time(to++, span->end);
    add_track_of(to, rows->timeline, span->label);
}

static const VectorField FLOW_FIELDS[] = {
    NAME_FIELDS, {"flow", VECTOR_UINT64}, {"role", VECTOR_TEXT}, {"time_ns", VECTOR_INT64}, TRACK_FIELDS};

// They lie in two tables, and come in the order of the input.
static void add_flow(TimelineRows *rows, size_t index, Vector *to) {
    const FlowPoints *others = &rows->timeline->flows, *launches = &rows->timeline->launch_flows;
    size_t launch = index - rows->flow;
    bool is_other = launch == launches->count ||
                    (rows->flow < others->count && others->items[rows->flow].record < launches->items[launch].record);
    const FlowPoint *point = is_other ? &others->items[rows->flow++] : &launches->items[launch];
    to = add_names(to, rows->timeline, point->label);
    vector_uint_if(to++, point->id != NO_ID, point->id);
    vector_string(to++, point->role == FLOW_START ? "start" : point->role == FLOW_STEP ? "step" : "end");
    add_time(to++, point->time);
    add_track_of(to, rows->timeline, point->label);
}

static const VectorField ALLOCATION_FIELDS[] = {{"action", VECTOR_TEXT},
                                                {"time_ns", VECTOR_INT64},
                                                {"bytes", VECTOR_INT64},
                                                {"address", VECTOR_UINT64},
                                                {"device", VECTOR_INT64},
                                                {"pool", VECTOR_TEXT},
                                                {"allocated_bytes", VECTOR_INT64},
                                                {"reserved_bytes", VECTOR_INT64},
                                                {"stack", VECTOR_TEXT},
                                                TRACK_FIELDS};

static void add_allocation(TimelineRows *rows, size_t index, Vector *to) {
    const Allocation *allocation = &rows->timeline->allocations.items[index];
    const Pool *pool = &rows->timeline->pools.items[allocation->pool];
    vector_string(to++, memory_action_term((MemoryAction)allocation->action));
    add_time(to++, allocation->time);
    vector_int_if(to++, allocation->bytes >= 0, allocation->bytes);
    vector_uint_if(to++, allocation->address_kind == ADDRESS_NUMBER, allocation->address);
    vector_int_if(to++, pool->device >= 0, pool->device);
    add_name(to++, rows->timeline, pool->kind);
    vector_int_if(to++, allocation->total_allocated >= 0, allocation->total_allocated);
    vector_int_if(to++, allocation->reserved >= 0, allocation->reserved);
    add_name(to++, rows->timeline, allocation->stack);
    add_track(to, rows->timeline, allocation->track);
}

enum { NEEDS_BARE_SLICES = NEEDS_SELF_TIMES | NEEDS_ACTIVITIES | NEEDS_CORRELATIONS | NEEDS_OPERATORS };

static const EventKind EVENT_KINDS[] = {
    {"slices", COLUMNS(SLICE_FIELDS), offsetof(Timeline, slices.label.count),
     (unsigned)NEEDS_BARE_SLICES | NEEDS_WHOLE_ARGUMENTS, add_slice},
    {"slices_without_args", SLICE_FIELDS, BARE_SLICE_FIELD_COUNT, offsetof(Timeline, slices.label.count),
     NEEDS_BARE_SLICES, add_bare_slice},
    {"instants", COLUMNS(INSTANT_FIELDS), offsetof(Timeline, instants.count), NEEDS_POINTS, add_instant},
    {"counters", COLUMNS(COUNTER_FIELDS), offsetof(Timeline, counters.count), NEEDS_POINTS, add_counter},
    {"async_spans", COLUMNS(SPAN_FIELDS), offsetof(Timeline, async_spans.count), NEEDS_POINTS, add_span},
    {"flows", COLUMNS(FLOW_FIELDS), offsetof(Timeline, flows.count), NEEDS_FLOWS | NEEDS_LAUNCH_FLOWS, add_flow},
    {"allocations", COLUMNS(ALLOCATION_FIELDS), offsetof(Timeline, allocations.count), NEEDS_MEMORY, add_allocation},
};

static bool link_slices(TimelineRows *rows, const Timeline *timeline) {
    if (!nesting_places(&timeline->nesting, timeline, &rows->places) ||
        !ARRAY_EXTEND(rows->activities, slice_count(timeline)))
        return false;
    for (size_t i = 0; i < timeline->activities.count; i++)
        rows->activities.items[timeline->activities.items[i].slice] = (uint32_t)i + 1;
    return true;
}

static bool load(TimelineRows *rows, ws_error *error) {
    ws_trace *trace = rows->supply.trace;
    pthread_mutex_lock(&trace->lock);
    const Timeline *timeline = rows->timeline = trace_timeline(trace, rows->kind->needs, error);
    if (timeline) rows->damage = trace_damage(trace);
    pthread_mutex_unlock(&trace->lock);
    if (!timeline) return false;
    rows->supply.damage = &rows->damage;
    rows->supply.records = &timeline->facts.records;
    memcpy(&rows->count, (const char *)timeline + rows->kind->count_offset, sizeof rows->count);
    if (rows->kind->add == add_flow) rows->count += timeline->launch_flows.count;
    rows->texts.timeline = timeline;
    return rows->kind->fields != SLICE_FIELDS || link_slices(rows, timeline) || fail_memory(error);
}

static bool add_row(RowSupply *supply, Vector *vectors, ws_error *error) {
    TimelineRows *rows = (TimelineRows *)supply;
    if ((!rows->timeline && !load(rows, error)) || rows->next == rows->count) return false;
    rows->kind->add(rows, rows->next++, vectors);
    return text_reader_check(&rows->texts, error) && (!rows->scratch.failed || fail_memory(error));
}

static void close_rows(RowSupply *supply) {
    TimelineRows *rows = (TimelineRows *)supply;
    ARRAY_FREE(rows->activities);
    ARRAY_FREE(rows->places);
    text_reader_free(&rows->texts);
    buffer_free(&rows->scratch);
}

RowSupply *timeline_rows(ws_trace *trace, const char *name, ws_error *error) {
    for (const EventKind *kind = EVENT_KINDS; kind < EVENT_KINDS + COUNT_OF(EVENT_KINDS); kind++) {
        if (strcmp(kind->name, name) != 0) continue;
        TimelineRows *rows = malloc(sizeof *rows);
        if (rows) *rows = (TimelineRows){{kind->fields, kind->field_count, add_row, close_rows, trace}, kind};
        if (!rows) fail_memory(error);
        return (RowSupply *)rows;
    }
    error_set(error, WS_ERROR_ARGUMENT,
              "a timeline has no '%s'; it has slices, instants, counters, async_spans, flows and allocations", name);
    return NULL;
}
