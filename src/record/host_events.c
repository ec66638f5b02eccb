// Python calls and NVTX ranges, which nest on their thread.
#include "record/events.h"

#include "timeline/formats/range_text.h"

// A pop looks this far for a range of its domain, so that time stays linear.
enum { FARTHEST_POP = 1024 };

HostThread *host_thread(SpoolEvents *events, const SpoolChunk *chunk) {
    SpoolProcess *process = &events->process;
    uint32_t index = map_get(&process->thread_index, chunk->stream);
    if (index != NONE) return &process->threads.items[index];
    index = (uint32_t)process->threads.count;
    if (ARRAY_ADD(process->threads, (HostThread){chunk->thread, .window_end = NO_WINDOW}) &&
        map_put(&process->thread_index, chunk->stream, index))
        return &process->threads.items[index];
    events->failed = true;
    return NULL;
}

void host_note_unfinished(SpoolEvents *events, bool is_whole) {
    if (!is_whole) buffer_string(&events->arguments, "\"unfinished\":true,");
}

static void add_call(SpoolEvents *events, uint32_t thread, OpenCall call, int64_t end, bool is_whole) {
    if (is_whole && end - call.start < events->session.shortest_call) return;
    Definition function = events_definition(events, call.function);
    host_note_unfinished(events, is_whole);
    events_add_slice(events, (EventSlice){SOURCE_PYTHON,
                                          "python_function",
                                          {events->process.pid, thread},
                                          call.start,
                                          end,
                                          NO_ID,
                                          {function.name, .location = function.location, .kind = SLICE_PYTHON}});
}

void host_note_domain(SpoolEvents *events, uint32_t domain) {
    events_text_argument(events, "domain",
                         builder_text(events->builder, domain ? events_definition(events, domain).name : NO_NAME));
}

void host_add_range(SpoolEvents *events, uint32_t thread, OpenRange range, Text message, int64_t end, bool is_whole) {
    RangeText parsed = range_text_parse(message);
    host_note_domain(events, range.domain);
    if (parsed.is_operator) events_text_argument(events, "message", message);
    host_note_unfinished(events, is_whole);
    uint32_t slice = events_add_slice(
        events,
        (EventSlice){SOURCE_NVTX,
                     parsed.is_operator ? "cpu_op" : "user_annotation",
                     {events->process.pid, thread},
                     range.start,
                     end,
                     NO_ID,
                     {events_name(events, parsed.name), .kind = parsed.is_operator ? SLICE_OPERATOR : SLICE_RANGE}});
    if (parsed.has_sequence) events_add_sequence(events, (Sequence){parsed.sequence, slice, parsed.is_backward});
}

static void end_call(SpoolEvents *events, HostThread *thread, const SpoolRecord *record) {
    if (!thread->calls.count) return;
    OpenCall call = thread->calls.items[thread->calls.count - 1];
    if (record->id && record->id != call.function) return;
    thread->calls.count--;
    add_call(events, thread->id, call, record->time, true);
}

static void end_calls(SpoolEvents *events, HostThread *thread, int64_t time) {
    for (size_t i = 0; i < thread->calls.count; i++)
        add_call(events, thread->id, thread->calls.items[i], time, false);
    ARRAY_FREE(thread->calls);
}

void host_end_thread(SpoolEvents *events, HostThread *thread, int64_t time) {
    time = MIN(time, thread->window_end);
    end_calls(events, thread, time);
    const char *message = buffer_view(&thread->messages).data;
    for (size_t i = 0; i < thread->ranges.count; i++) {
        OpenRange range = thread->ranges.items[i];
        host_add_range(events, thread->id, range, (Text){message, range.length}, time, false);
        message += range.length;
    }
    ARRAY_FREE(thread->ranges);
    buffer_free(&thread->messages);
}

static void push(SpoolEvents *events, HostThread *thread, const SpoolItem *item) {
    buffer_text(&thread->messages, item->text);
    events->failed |= thread->messages.failed || !ARRAY_ADD(thread->ranges, (OpenRange){item->head.time, item->head.id,
                                                                                        (uint32_t)item->text.length});
}

// Each domain nests by itself. A pop that finds nothing ends a range from before the window or the fork.
static void pop(SpoolEvents *events, HostThread *thread, const SpoolRecord *record) {
    size_t count = thread->ranges.count, after = 0;
    for (size_t i = count; i-- && count - i <= FARTHEST_POP;) {
        OpenRange range = thread->ranges.items[i];
        if (range.domain != record->id) {
            after += range.length;
            continue;
        }
        size_t start = thread->messages.length - after - range.length;
        host_add_range(events, thread->id, range, (Text){buffer_view(&thread->messages).data + start, range.length},
                       record->time, true);
        if (after) memmove(thread->messages.data + start, thread->messages.data + start + range.length, after);
        thread->messages.length -= range.length;
        memmove(thread->ranges.items + i, thread->ranges.items + i + 1, (--thread->ranges.count - i) * sizeof range);
        return;
    }
}

static void add_mark(SpoolEvents *events, const HostThread *thread, const SpoolItem *item) {
    events_count(events, SOURCE_NVTX);
    Timeline *timeline = &events->builder->timeline;
    Instant mark = {events_time(events, item->head.time), events_record(events),
                    events_point_label(events, events_name(events, item->text), "user_annotation",
                                       (EventTrack){events->process.pid, thread->id})};
    host_note_domain(events, item->head.id);
    events_give_arguments(events, TEXTS_OF_INSTANTS, timeline->instants.count);
    events->failed |= !ARRAY_ADD(timeline->instants, mark);
}

bool host_add(SpoolEvents *events, HostThread *thread, const SpoolItem *item) {
    const SpoolRecord *record = &item->head;
    if (record->kind < SPOOL_THREAD_END || record->kind > SPOOL_SPAN_END) return false;
    if (record->time >= thread->window_end) {
        host_end_thread(events, thread, record->time);
        thread->window_end = events_window_end(events, record->time);
    }
    if (thread->window_end == NO_WINDOW) return true;
    thread->last = record->time;
    switch (record->kind) {
    case SPOOL_CALL: events->failed |= !ARRAY_ADD(thread->calls, (OpenCall){record->time, record->id}); break;
    case SPOOL_RETURN: end_call(events, thread, record); break;
    case SPOOL_UNWIND: end_calls(events, thread, record->time); break;
    case SPOOL_THREAD_END: host_end_thread(events, thread, record->time); break;
    case SPOOL_PUSH: push(events, thread, item); break;
    case SPOOL_POP: pop(events, thread, record); break;
    case SPOOL_MARK: add_mark(events, thread, item); break;
    default: span_add(events, thread->id, item);
    }
    return true;
}
