#include "timeline/formats/chrome_export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/sort.h"
#include "io/generator.h"
#include "timeline/operator_inputs.h"
#include "json/emit.h"

typedef struct Export {
    const Timeline *timeline;
    Buffer *out;
    size_t part, index;
    size_t next_sequence, next_detail, next_wait;
    Buffer scratch;
    Map activities;          // by slice
    KeyedArray memory_order; // by time
    bool has_event;
} Export;

static void add_name(Export *writer, const char *key, uint32_t name) {
    buffer_string(writer->out, key);
    emit_string(writer->out, timeline_text(writer->timeline, name));
}

static void add_id(Export *writer, const char *key, uint32_t name) {
    Text id = timeline_text(writer->timeline, name);
    uint64_t number;
    if (text_to_uint(id, 10, &number) && (id.length == 1 || id.data[0] != '0'))
        buffer_format(writer->out, "%s%" PRIu64, key, number);
    else
        add_name(writer, key, name);
}

// Leaves the object open.
static void begin_event(Export *writer, char phase, Text name, uint32_t track, int64_t time) {
    const Timeline *timeline = writer->timeline;
    buffer_format(writer->out, "%s{\"ph\":\"%c\",\"name\":", writer->has_event ? ",\n" : "", phase);
    writer->has_event = true;
    emit_string(writer->out, name);
    add_id(writer, ",\"pid\":", timeline->processes.items[timeline->tracks.items[track].process].id);
    add_id(writer, ",\"tid\":", timeline->tracks.items[track].id);
    if (time == NO_TIME) return;
    buffer_string(writer->out, ",\"ts\":");
    emit_microseconds(writer->out, time);
}

static bool add_track(Export *writer, size_t index) {
    if (index >= writer->timeline->tracks.count) return false;
    if (index == writer->timeline->waiting_track) {
        begin_event(writer, 'M', TEXT("thread_waits_for_others"), (uint32_t)index, NO_TIME);
        buffer_string(writer->out, ",\"args\":{}}");
    }
    if (writer->timeline->tracks.items[index].name == NO_NAME) return true;
    begin_event(writer, 'M', TEXT("thread_name"), (uint32_t)index, NO_TIME);
    add_name(writer, ",\"args\":{\"name\":", writer->timeline->tracks.items[index].name);
    buffer_string(writer->out, "}}");
    return true;
}

// Each argument is written with a comma after it.
static void end_args(Buffer *out) {
    out->length -= text_ends(buffer_view(out), ",");
    buffer_string(out, "}}");
}

static void add_detail(Buffer *out, const ActivityDetail *detail) {
    if (detail->bytes) buffer_format(out, "\"bytes\":%" PRIu64 ",", detail->bytes);
    if (detail->grid[0]) buffer_format(out, "\"grid\":[%u,%u,%u],", detail->grid[0], detail->grid[1], detail->grid[2]);
    if (detail->block[0])
        buffer_format(out, "\"block\":[%u,%u,%u],", detail->block[0], detail->block[1], detail->block[2]);
    if (detail->registers)
        buffer_format(out, "\"registers per thread\":%u,\"shared memory\":%" PRIu64 ",", detail->registers,
                      detail->shared_bytes);
}

static void add_wait(Export *writer, const StreamWait *wait) {
    const Timeline *timeline = writer->timeline;
    const Track *waiting = &timeline->tracks.items[wait->track],
                *awaited = &timeline->tracks.items[wait->awaited_track];
    add_name(writer, "\"stream\":", waiting->id);
    add_name(writer, ",\"wait_on_stream\":", awaited->id);
    if (awaited->process != slice_process(timeline, wait->slice))
        add_name(writer, ",\"wait_on_pid\":", timeline->processes.items[awaited->process].id);
    buffer_format(writer->out, ",\"wait_on_cuda_event_record_corr_id\":%" PRIu64 ",", wait->awaited_correlation);
}

static void add_slice_args(Export *writer, uint32_t slice) {
    const Timeline *timeline = writer->timeline;
    Buffer *out = writer->out;
    uint32_t activity = map_get(&writer->activities, slice);
    buffer_string(out, ",\"args\":{");
    if (timeline->slices.correlation.items[slice] != NO_ID)
        buffer_format(out, "\"correlation\":%" PRIu64 ",", timeline->slices.correlation.items[slice]);
    if (activity != NONE)
        buffer_format(out, "\"device\":%" PRId64 ",",
                      timeline->devices.items[timeline->activities.items[activity].device].id);
    if (writer->next_detail < timeline->details.count && timeline->details.items[writer->next_detail].slice == slice)
        add_detail(out, &timeline->details.items[writer->next_detail++]);
    if (writer->next_sequence < timeline->sequences.count &&
        timeline->sequences.items[writer->next_sequence].slice == slice) {
        const Sequence *sequence = &timeline->sequences.items[writer->next_sequence++];
        buffer_format(out, "\"Sequence number\":%" PRIu64 ",\"Fwd thread id\":%d,", sequence->number,
                      sequence->is_backward);
    }
    if (writer->next_wait < timeline->waits.count && timeline->waits.items[writer->next_wait].slice == slice)
        add_wait(writer, &timeline->waits.items[writer->next_wait++]);
    uint32_t inputs = slice_names_get(&timeline->slices.inputs, slice);
    if (inputs != NO_NAME) {
        Value dimensions = operator_inputs_read(timeline_text(timeline, inputs), &writer->scratch).dimensions;
        buffer_format(out, "\"Input Dims\":%.*s,", TEXT_ARGS(value_source(dimensions)));
        out->failed |= writer->scratch.failed;
    }
    uint32_t others = slice_names_get(&timeline->slices.other_args, slice);
    if (others != NO_NAME) buffer_format(out, "%.*s,", TEXT_ARGS(timeline_text(timeline, others)));
    if (slice_location(timeline, slice) != NO_NAME) add_name(writer, "\"location\":", slice_location(timeline, slice));
    end_args(out);
}

// A slice that the profiler left unplaced had a start of 0.
static bool add_slice(Export *writer, size_t slice) {
    const Timeline *timeline = writer->timeline;
    if (slice >= timeline->slices.count) return false;
    begin_event(writer, 'X', slice_name(timeline, slice), timeline->slices.track.items[slice],
                slice_is_placed(timeline, slice) ? slice_start(timeline, slice) : 0);
    buffer_string(writer->out, ",\"dur\":");
    emit_microseconds(writer->out, slice_duration(timeline, slice));
    add_name(writer, ",\"cat\":", timeline->slices.category.items[slice]);
    add_slice_args(writer, (uint32_t)slice);
    return true;
}

// Viewers draw these as arrows.
static bool add_launch(Export *writer, size_t index) {
    const Timeline *timeline = writer->timeline;
    if (index >= timeline->activities.count) return false;
    const Activity *activity = &timeline->activities.items[index];
    for (int end = 0; end < 2 && activity->launch != NONE && slice_is_placed(timeline, activity->slice); end++) {
        uint32_t slice = end ? activity->slice : activity->launch;
        begin_event(writer, end ? 'f' : 's', TEXT("ac2g"), timeline->slices.track.items[slice],
                    slice_start(timeline, slice));
        buffer_format(writer->out, ",\"cat\":\"ac2g\",\"id\":%" PRIu64 "%s}", timeline->slices.correlation.items[slice],
                      end ? ",\"bp\":\"e\"" : "");
    }
    return true;
}

static bool add_instant(Export *writer, size_t index) {
    if (index >= writer->timeline->instants.count) return false;
    const Instant *instant = &writer->timeline->instants.items[index];
    begin_event(writer, 'i', timeline_text(writer->timeline, instant->name), instant->track, instant->time);
    add_name(writer, ",\"s\":\"t\",\"cat\":", instant->category);
    buffer_char(writer->out, '}');
    return true;
}

static bool add_async_span(Export *writer, size_t index) {
    if (index >= writer->timeline->async_spans.count) return false;
    const AsyncSpan *span = &writer->timeline->async_spans.items[index];
    for (int end = 0; end < 2; end++) {
        begin_event(writer, end ? 'e' : 'b', timeline_text(writer->timeline, span->name), span->track,
                    end ? span->end : span->start);
        add_name(writer, ",\"cat\":", span->category);
        buffer_format(writer->out, ",\"id\":%zu}", index);
    }
    return true;
}

// An event without a time of its own keeps its place in the order, at the start of the trace.
static bool add_allocation(Export *writer, size_t index) {
    const Timeline *timeline = writer->timeline;
    if (index >= writer->memory_order.count) return false;
    const Allocation *event = &timeline->allocations.items[writer->memory_order.items[index].index];
    const Pool *pool = &timeline->pools.items[event->pool];
    Buffer *out = writer->out;
    int64_t bytes = event->action == MEMORY_RESERVE ? 0 : MAX(event->bytes, 0),
            first = timeline->start == NO_TIME ? 0 : timeline->start;
    begin_event(writer, 'i', event->action == MEMORY_EXHAUSTED ? TEXT("[OutOfMemory]") : TEXT("[memory]"), event->track,
                event->time == NO_TIME ? first : event->time);
    buffer_format(out, ",\"s\":\"t\",\"args\":{\"Device Type\":%d,\"Device Id\":%d,\"Bytes\":%" PRId64,
                  pool->device >= 0, pool->device, event->action == MEMORY_FREE ? -bytes : bytes);
    if (event->address_kind) buffer_format(out, ",\"Addr\":%" PRIu64, event->address);
    if (event->total_allocated >= 0) buffer_format(out, ",\"Total Allocated\":%" PRId64, event->total_allocated);
    if (event->reserved >= 0) buffer_format(out, ",\"Total Reserved\":%" PRId64, event->reserved);
    add_name(writer, ",\"Kind\":", pool->kind);
    if (event->stack != NO_NAME) add_name(writer, ",\"Stack\":", event->stack);
    buffer_format(out, "%s%s}}", event->action == MEMORY_HELD ? ",\"Held\":true" : "",
                  pool->is_window ? "" : ",\"Whole life\":true");
    return true;
}

static bool add_start(Export *writer, size_t index) {
    if (!index) buffer_string(writer->out, "{\"traceEvents\":[\n");
    return !index;
}

static bool add_end(Export *writer, size_t index) {
    const Timeline *timeline = writer->timeline;
    Buffer *out = writer->out;
    if (index) return false;
    buffer_string(out, "\n],\"convertedFrom\":");
    emit_string(out, text_of(timeline->producer));
    if (timeline->is_summed) buffer_string(out, ",\"slicesAreSums\":true");
    if (timeline->epoch != NO_TIME) buffer_format(out, ",\"baseTimeNanoseconds\":%" PRId64, timeline->epoch);
    buffer_string(out, ",\"deviceProperties\":[");
    for (size_t i = 0; i < timeline->devices.count; i++) {
        buffer_format(out, "%s{\"id\":%" PRId64, i ? "," : "", timeline->devices.items[i].id);
        add_name(writer, ",\"name\":", timeline->devices.items[i].name);
        buffer_char(out, '}');
    }
    buffer_string(out, "]}\n");
    return true;
}

// Each part is given its items one by one, until it says that there is no such item.
static bool write_next(void *context, Buffer *out, ReadReport *report) {
    static bool (*const PARTS[])(Export *, size_t) = {add_start,   add_track,      add_slice,      add_launch,
                                                      add_instant, add_async_span, add_allocation, add_end};
    Export *writer = context;
    (void)report;
    writer->out = out;
    if (PARTS[writer->part](writer, writer->index++)) return true;
    writer->index = 0;
    return ++writer->part < COUNT_OF(PARTS);
}

static void release(void *context) {
    Export *writer = context;
    map_free(&writer->activities);
    buffer_free(&writer->scratch);
    ARRAY_FREE(writer->memory_order);
    free(writer);
}

Source *chrome_export(const Timeline *timeline, ws_error *error) {
    Export *writer = calloc(1, sizeof *writer);
    bool ok = writer != NULL;
    for (uint32_t i = 0; ok && i < timeline->activities.count; i++)
        ok = map_put(&writer->activities, timeline->activities.items[i].slice, i);
    ok = ok && timeline_order_allocations(timeline, &writer->memory_order);
    if (ok) {
        writer->timeline = timeline;
        return source_of_generator((Generator){writer, write_next, release}, error);
    }
    if (writer) release(writer);
    fail_memory(error);
    return NULL;
}
