// Python calls and NVTX ranges, which nest on their thread.
#include "record/events.h"

#include <inttypes.h>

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
    events->out->failed = true;
    return NULL;
}

static void write_call(SpoolEvents *events, uint32_t thread, OpenCall call, int64_t end, bool is_whole) {
    if (is_whole && end - call.start < events->session.shortest_call) return;
    Definition function = events_definition(events, call.function);
    event_begin_slice(events, SOURCE_PYTHON, "python_function", function.name,
                      (EventTrack){events->process.pid, thread}, call.start, end);
    buffer_string(events->out, ",\"args\":{\"location\":");
    buffer_text(events->out, function.location);
    buffer_string(events->out, is_whole ? "}}" : ",\"unfinished\":true}}");
}

// Leaves `args` open.
static void write_domain(SpoolEvents *events, uint32_t domain) {
    buffer_string(events->out, ",\"args\":{\"domain\":");
    buffer_text(events->out, domain ? events_definition(events, domain).name : TEXT("\"\""));
}

void host_write_range(SpoolEvents *events, uint32_t thread, OpenRange range, Text message, int64_t end, bool is_whole) {
    RangeText parsed = range_text_parse(message);
    event_begin_slice(events, SOURCE_NVTX, parsed.is_operator ? "cpu_op" : "user_annotation",
                      events_quote(events, parsed.name), (EventTrack){events->process.pid, thread}, range.start, end);
    write_domain(events, range.domain);
    if (parsed.has_sequence)
        buffer_format(events->out, ",\"Sequence number\":%" PRIu64 ",\"Fwd thread id\":%d", parsed.sequence,
                      parsed.is_backward);
    if (parsed.is_operator) {
        buffer_string(events->out, ",\"message\":");
        buffer_text(events->out, events_quote(events, message));
    }
    buffer_string(events->out, is_whole ? "}}" : ",\"unfinished\":true}}");
}

static void end_call(SpoolEvents *events, HostThread *thread, const SpoolRecord *record) {
    if (!thread->calls.count) return;
    OpenCall call = thread->calls.items[thread->calls.count - 1];
    if (record->id && record->id != call.function) return;
    thread->calls.count--;
    write_call(events, thread->id, call, record->time, true);
}

static void end_calls(SpoolEvents *events, HostThread *thread, int64_t time) {
    for (size_t i = 0; i < thread->calls.count; i++)
        write_call(events, thread->id, thread->calls.items[i], time, false);
    ARRAY_FREE(thread->calls);
}

void host_end_thread(SpoolEvents *events, HostThread *thread, int64_t time) {
    time = MIN(time, thread->window_end);
    end_calls(events, thread, time);
    const char *message = buffer_view(&thread->messages).data;
    for (size_t i = 0; i < thread->ranges.count; i++) {
        OpenRange range = thread->ranges.items[i];
        host_write_range(events, thread->id, range, (Text){message, range.length}, time, false);
        message += range.length;
    }
    ARRAY_FREE(thread->ranges);
    buffer_free(&thread->messages);
}

static void push(SpoolEvents *events, HostThread *thread, const SpoolItem *item) {
    buffer_text(&thread->messages, item->text);
    events->out->failed |=
        thread->messages.failed ||
        !ARRAY_ADD(thread->ranges, (OpenRange){item->head.time, item->head.id, (uint32_t)item->text.length});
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
        host_write_range(events, thread->id, range, (Text){buffer_view(&thread->messages).data + start, range.length},
                         record->time, true);
        if (after) memmove(thread->messages.data + start, thread->messages.data + start + range.length, after);
        thread->messages.length -= range.length;
        memmove(thread->ranges.items + i, thread->ranges.items + i + 1, (--thread->ranges.count - i) * sizeof range);
        return;
    }
}

static void write_mark(SpoolEvents *events, const HostThread *thread, const SpoolItem *item) {
    events_count(events, SOURCE_NVTX);
    event_begin(events, 'i', "user_annotation", events_quote(events, item->text),
                (EventTrack){events->process.pid, thread->id}, item->head.time);
    buffer_string(events->out, ",\"s\":\"t\"");
    write_domain(events, item->head.id);
    buffer_string(events->out, "}}");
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
    case SPOOL_CALL: events->out->failed |= !ARRAY_ADD(thread->calls, (OpenCall){record->time, record->id}); break;
    case SPOOL_RETURN: end_call(events, thread, record); break;
    case SPOOL_UNWIND: end_calls(events, thread, record->time); break;
    case SPOOL_THREAD_END: host_end_thread(events, thread, record->time); break;
    case SPOOL_PUSH: push(events, thread, item); break;
    case SPOOL_POP: pop(events, thread, record); break;
    case SPOOL_MARK: write_mark(events, thread, item); break;
    default: span_add(events, thread->id, item);
    }
    return true;
}
