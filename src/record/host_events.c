// Python calls, and the records of a thread as they come.
#include "record/events.h"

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

void host_note_domain(SpoolEvents *events, uint32_t domain) {
    events_text_argument(events, "domain",
                         builder_text(events->builder, domain ? events_definition(events, domain).name : NO_NAME));
}

uint32_t host_add_frame(SpoolEvents *events, const HostThread *thread, Definition function, int64_t start, int64_t end,
                        bool is_continued) {
    if (is_continued) buffer_string(&events->arguments, "\"continued\":true,");
    return events_add_slice(events, (EventSlice){is_continued ? UNCOUNTED : SOURCE_PYTHON,
                                                 "python_function",
                                                 {events->process.pid, thread->id},
                                                 start,
                                                 end,
                                                 NO_ID,
                                                 {function.name, .location = function.location, .kind = SLICE_PYTHON}});
}

uint32_t host_add_piece(SpoolEvents *events, const HostThread *thread, OpenCall *call, int64_t end, bool is_whole) {
    OpenCall piece = *call;
    call->start = MAX(piece.start, end);
    if (is_whole && end - piece.start < MAX(events->session.shortest_call, piece.has_piece)) return NONE;
    call->has_piece = true;
    host_note_unfinished(events, is_whole);
    return host_add_frame(events, thread, events_definition(events, piece.function), piece.start, end, piece.has_piece);
}

static void end_call(SpoolEvents *events, HostThread *thread, int64_t time, bool is_whole) {
    uint32_t slice = host_add_piece(events, thread, &thread->calls.items[--thread->calls.count], time, is_whole);
    if (thread->innermost) nest_leave_call(events, thread, slice);
}

void host_end_thread(SpoolEvents *events, HostThread *thread, int64_t time) {
    time = MIN(time, thread->window_end);
    nest_end_thread(thread, time);
    for (size_t i = 0; i < thread->calls.count; i++)
        host_add_piece(events, thread, &thread->calls.items[i], time, false);
    ARRAY_FREE(thread->calls);
    ranges_end_pushed(events, thread, time);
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
    case SPOOL_RETURN:
        if (thread->calls.count && (!record->id || record->id == thread->calls.items[thread->calls.count - 1].function))
            end_call(events, thread, record->time, true);
        break;
    case SPOOL_UNWIND:
        while (thread->calls.count)
            end_call(events, thread, record->time, false);
        break;
    case SPOOL_THREAD_END: host_end_thread(events, thread, record->time); break;
    case SPOOL_PUSH: range_push(events, thread, item); break;
    case SPOOL_POP: range_pop(events, thread, record); break;
    case SPOOL_MARK: add_mark(events, thread, item); break;
    default: span_add(events, thread, item);
    }
    return true;
}
