#include "timeline/formats/chrome/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/generator.h"
#include "timeline/arguments.h"
#include "timeline/replay.h"
#include "json/emit.h"

typedef struct Export {
    const Timeline *timeline;
    const Cut *cut;
    Buffer *out;
    size_t part, index;
    TextReader texts;
    ARRAY(bool) is_introduced; // by process
    KeyedArray memory_order;   // by time
    uint64_t events;
} Export;

static void add_name(Export *writer, const char *key, uint32_t name) {
    buffer_string(writer->out, key);
    emit_string(writer->out, timeline_text(writer->timeline, name));
}

static void add_id(Export *writer, const char *key, uint32_t name) {
    Text id = timeline_text(writer->timeline, name);
    buffer_string(writer->out, key);
    (text_to_uint(id, 10, &(uint64_t){0}) && (id.length == 1 || id.data[0] != '0') ? buffer_text
                                                                                   : emit_string)(writer->out, id);
}

// Leaves the object open.
static void begin_event(Export *writer, char phase, Text name, uint32_t track, int64_t time) {
    const Timeline *timeline = writer->timeline;
    buffer_string(writer->out, writer->events ? ",\n{\"ph\":\"" : "{\"ph\":\"");
    buffer_char(writer->out, phase);
    buffer_string(writer->out, "\",\"name\":");
    writer->events++;
    emit_string(writer->out, name);
    add_id(writer, ",\"pid\":", timeline->processes.items[timeline->tracks.items[track].process].id);
    add_id(writer, ",\"tid\":", timeline->tracks.items[track].id);
    if (time == NO_TIME) return;
    buffer_string(writer->out, ",\"ts\":");
    emit_microseconds(writer->out, time);
}

static void begin_labelled(Export *writer, char phase, const Label *label, int64_t time) {
    begin_event(writer, phase, timeline_text(writer->timeline, label->name), label->track, time);
    add_name(writer, ",\"cat\":", label->category);
}

static void end_with_arguments(Export *writer, TextKind kind, size_t row) {
    Text members = text_reader_get(&writer->texts, kind, row);
    buffer_format(writer->out, members.length ? ",\"args\":{%.*s}}" : "%.*s}", TEXT_ARGS(members));
}

static bool keeps_point(const Export *writer, uint32_t track, int64_t time) {
    return !writer->cut || (writer->cut->tracks.items[track] && cut_holds_time(writer->cut, time));
}

static void add_naming(Export *writer, const char *what, uint32_t track, uint32_t name) {
    if (name == NO_NAME) return;
    begin_event(writer, 'M', text_of(what), track, NO_TIME);
    add_name(writer, ",\"args\":{\"name\":", name);
    buffer_string(writer->out, "}}");
}

static void add_process(Export *writer, uint32_t track, const Process *process) {
    add_naming(writer, "process_name", track, process->name);
    if (process->labels == NO_NAME) return;
    begin_event(writer, 'M', TEXT("process_labels"), track, NO_TIME);
    add_name(writer, ",\"args\":{\"labels\":", process->labels);
    buffer_string(writer->out, "}}");
}

static void add_track(Export *writer, uint32_t index) {
    const Timeline *timeline = writer->timeline;
    const Track *track = &timeline->tracks.items[index];
    if (writer->cut && !writer->cut->tracks.items[index]) return;
    if (!writer->is_introduced.items[track->process])
        add_process(writer, index, &timeline->processes.items[track->process]);
    writer->is_introduced.items[track->process] = true;
    if (index == timeline->facts.waiting_track) {
        begin_event(writer, 'M', TEXT("thread_waits_for_others"), index, NO_TIME);
        buffer_string(writer->out, ",\"args\":{}}");
    }
    add_naming(writer, "thread_name", index, track->name);
}

// A slice that the profiler left unplaced had a start of 0.
static void add_slice(Export *writer, uint32_t slice) {
    const Timeline *timeline = writer->timeline;
    if (writer->cut && !writer->cut->slices.items[slice]) return;
    begin_labelled(writer, 'X', slice_label(timeline, slice),
                   slice_is_placed(timeline, slice) ? slice_start(timeline, slice) : 0);
    buffer_string(writer->out, ",\"dur\":");
    emit_microseconds(writer->out, slice_duration(timeline, slice));
    buffer_string(writer->out, ",\"args\":");
    write_slice_arguments(&writer->texts, slice, writer->out);
    buffer_char(writer->out, '}');
}

static void add_arrow(Export *writer, bool is_end, uint32_t label, int64_t time, uint64_t id) {
    begin_event(writer, is_end ? 'f' : 's', TEXT("ac2g"), timeline_label(writer->timeline, label)->track, time);
    buffer_format(writer->out, ",\"cat\":\"ac2g\",\"id\":%" PRIu64 "%s}", id, is_end ? ",\"bp\":\"e\"" : "");
}

// Viewers draw these as arrows. In a piece, an arrow goes with its activity.
static void add_launch(Export *writer, uint32_t index) {
    const Activity *activity = &writer->timeline->activities.items[index];
    if (activity->launch == NONE || !activity_is_placed(activity) ||
        (writer->cut && !writer->cut->slices.items[activity->slice]))
        return;
    add_arrow(writer, false, activity->launch_label, activity->launch_start, activity->correlation);
    add_arrow(writer, true, activity->label, activity->start, activity->correlation);
}

static void add_launch_flow(Export *writer, uint32_t index) {
    const FlowPoint *point = &writer->timeline->launch_flows.items[index];
    add_arrow(writer, point->role != FLOW_START, point->label, point->time, point->id);
}

static void add_instant(Export *writer, uint32_t index) {
    const Instant *instant = &writer->timeline->instants.items[index];
    const Label *label = timeline_label(writer->timeline, instant->label);
    if (!keeps_point(writer, label->track, instant->time)) return;
    begin_labelled(writer, 'i', label, instant->time);
    buffer_string(writer->out, ",\"s\":\"t\"");
    end_with_arguments(writer, TEXTS_OF_INSTANTS, index);
}

static void add_counter(Export *writer, uint32_t index) {
    const Counter *counter = &writer->timeline->counters.items[index];
    if (writer->cut && !writer->cut->counters.items[index]) return;
    begin_labelled(writer, 'C', timeline_label(writer->timeline, counter->label), counter->time);
    add_name(writer, ",\"args\":{", counter->series);
    buffer_char(writer->out, ':');
    emit_real(writer->out, counter->value);
    writer->out->length -= text_ends(buffer_view(writer->out), ".0") ? 2 : 0;
    buffer_string(writer->out, "}}");
}

static void add_async_span(Export *writer, uint32_t index) {
    const AsyncSpan *span = &writer->timeline->async_spans.items[index];
    Label label = *timeline_label(writer->timeline, span->label);
    for (int is_end = 0; is_end < 2 && (!writer->cut || writer->cut->spans.items[index]);
         is_end++, label.track = span->end_track) {
        begin_labelled(writer, is_end ? 'e' : 'b', &label, is_end ? span->end : span->start);
        buffer_format(writer->out, ",\"id\":%" PRIu32, index);
        end_with_arguments(writer, TEXTS_OF_SPANS, index);
    }
}

static void add_allocator_keys(Export *writer, const Allocation *event, const Pool *pool) {
    Buffer *out = writer->out;
    int64_t bytes = event->action == MEMORY_RESERVE ? 0 : MAX(event->bytes, 0);
    buffer_format(out, "\"Device Type\":%d,\"Device Id\":%d,\"Bytes\":%" PRId64, pool->device >= 0, pool->device,
                  event->action == MEMORY_FREE ? -bytes : bytes);
    if (event->address_kind) buffer_format(out, ",\"Addr\":%" PRIu64, event->address);
    if (event->total_allocated >= 0) buffer_format(out, ",\"Total Allocated\":%" PRId64, event->total_allocated);
    if (event->reserved >= 0) buffer_format(out, ",\"Total Reserved\":%" PRId64, event->reserved);
    add_name(writer, ",\"Kind\":", pool->kind);
    if (event->stack != NO_NAME) add_name(writer, ",\"Stack\":", event->stack);
    buffer_format(out, "%s%s", event->action == MEMORY_HELD ? ",\"Held\":true" : "",
                  pool->is_window ? "" : ",\"Whole life\":true");
}

// An event without a time of its own keeps its place in the order, at the start of the trace.
static void add_allocation(Export *writer, uint32_t index) {
    const Timeline *timeline = writer->timeline;
    uint32_t row = writer->memory_order.items[index].index;
    const Allocation *event = &timeline->allocations.items[row];
    int64_t time = event->time != NO_TIME ? event->time : timeline->facts.start == NO_TIME ? 0 : timeline->facts.start;
    if (!keeps_point(writer, event->track, time)) return;
    begin_event(writer, 'i',
                event->name != NO_NAME              ? timeline_text(timeline, event->name)
                : event->action == MEMORY_EXHAUSTED ? TEXT("[OutOfMemory]")
                                                    : TEXT("[memory]"),
                event->track, time);
    buffer_string(writer->out, ",\"cat\":\"memory\",\"s\":\"t\",\"args\":{");
    Text members = text_reader_get(&writer->texts, TEXTS_OF_ALLOCATIONS, row);
    buffer_text(writer->out, members);
    if (event->name == NO_NAME && members.length) buffer_char(writer->out, ',');
    if (event->name == NO_NAME) add_allocator_keys(writer, event, &timeline->pools.items[event->pool]);
    buffer_string(writer->out, "}}");
}

static void add_start(Export *writer, uint32_t index) {
    (void)index;
    buffer_string(writer->out, "{\"traceEvents\":[\n");
}

static void add_devices(Export *writer) {
    const Timeline *timeline = writer->timeline;
    buffer_string(writer->out, ",\"deviceProperties\":[");
    for (const Device *device = timeline->devices.items; device < timeline->devices.items + timeline->devices.count;
         device++) {
        if (device > timeline->devices.items) buffer_char(writer->out, ',');
        buffer_text(writer->out, timeline_text(timeline, device->properties));
        if (device->properties != NO_NAME) continue;
        buffer_format(writer->out, "{\"id\":%" PRId64, device->id);
        add_name(writer, ",\"name\":", device->name);
        buffer_char(writer->out, '}');
    }
    buffer_char(writer->out, ']');
}

// A reader that gives members lists its devices among them.
static void add_end(Export *writer, uint32_t index) {
    (void)index;
    const Timeline *timeline = writer->timeline;
    Buffer *out = writer->out;
    add_name(writer, "\n],\"convertedFrom\":", timeline->facts.producer);
    if (timeline->facts.is_summed) buffer_string(out, ",\"slicesAreSums\":true");
    if (timeline->facts.epoch != NO_TIME)
        buffer_format(out, ",\"baseTimeNanoseconds\":%" PRId64, timeline->facts.epoch);
    buffer_add(out, timeline->members.items, timeline->members.count);
    if (!timeline->members.count) add_devices(writer);
    buffer_string(out, "}\n");
}

static bool write_next(void *context, Buffer *out, ReadReport *report) {
    Export *writer = context;
    const Timeline *timeline = writer->timeline;
    bool has_own_arrows = timeline->launch_flows.count && !writer->cut;
    const struct {
        void (*add)(Export *writer, uint32_t index);
        size_t count;
    } parts[] = {{add_start, 1},
                 {add_track, timeline->tracks.count},
                 {add_slice, slice_count(timeline)},
                 {has_own_arrows ? add_launch_flow : add_launch,
                  has_own_arrows ? timeline->launch_flows.count : timeline->activities.count},
                 {add_instant, timeline->instants.count},
                 {add_counter, timeline->counters.count},
                 {add_async_span, timeline->async_spans.count},
                 {add_allocation, writer->memory_order.count},
                 {add_end, 1}};
    writer->out = out;
    for (size_t turn = 0; turn < 64 && writer->index < parts[writer->part].count; turn++)
        parts[writer->part].add(writer, (uint32_t)writer->index++);
    if (!text_reader_check(&writer->texts, &report->error)) return false;
    if (writer->index < parts[writer->part].count) return true;
    writer->index = 0;
    return ++writer->part < COUNT_OF(parts);
}

static void release(void *context) {
    Export *writer = context;
    text_reader_free(&writer->texts);
    ARRAY_FREE(writer->is_introduced);
    ARRAY_FREE(writer->memory_order);
    free(writer);
}

Source *chrome_export(const Timeline *timeline, const Cut *cut, ws_error *error) {
    Export *writer = malloc(sizeof *writer);
    if (writer) *writer = (Export){timeline, cut, .texts = {timeline}};
    if (writer && ARRAY_EXTEND(writer->is_introduced, timeline->processes.count) &&
        order_allocations(timeline, &writer->memory_order))
        return source_of_generator((Generator){writer, write_next, release}, error);
    if (writer) release(writer);
    fail_memory(error);
    return NULL;
}

bool chrome_export_first_slice(const Timeline *timeline, uint64_t *event) {
    Buffer unused = {0};
    Export writer = {timeline, .out = &unused};
    bool ok = ARRAY_EXTEND(writer.is_introduced, timeline->processes.count);
    for (uint32_t track = 0; ok && track < timeline->tracks.count; track++, unused.length = 0)
        add_track(&writer, track);
    *event = writer.events;
    ARRAY_FREE(writer.is_introduced);
    buffer_free(&unused);
    return ok;
}
