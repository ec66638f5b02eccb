// NVTX's ranges and PyTorch's operators as slices, or else as async spans.
#include <stdlib.h>

#include "record/events.h"
#include "timeline/formats/range_text.h"

// A pop looks this far for a range of its domain, so that time stays linear.
enum { FARTHEST_POP = 1024 };

Range *range_new(SpoolEvents *events, const HostThread *thread, const SpoolItem *item) {
    Range *range = malloc(sizeof *range + item->text.length);
    events->failed |= !range;
    if (!range) return NULL;
    uint32_t index = (uint32_t)(thread - events->process.threads.items);
    *range = (Range){item->operation, index, index, INT64_MAX, .length = item->text.length};
    memcpy(range->text, item->text.data, range->length);
    return range;
}

static EventTrack track_of(const SpoolEvents *events, uint32_t thread) {
    return (EventTrack){events->process.pid, events->process.threads.items[thread].id};
}

static void add_marked(SpoolEvents *events, const Range *range, int64_t end) {
    const SpoolRecord *head = &range->record.span.head;
    Text message = {range->text, range->length};
    RangeText parsed = range_text_parse(message);
    host_note_domain(events, head->id);
    if (parsed.is_operator) events_text_argument(events, "message", message);
    uint32_t slice = events_add_slice(
        events,
        (EventSlice){SOURCE_NVTX,
                     parsed.is_operator ? "cpu_op" : "user_annotation",
                     track_of(events, range->thread),
                     head->time,
                     end,
                     NO_ID,
                     {events_name(events, parsed.name), .kind = parsed.is_operator ? SLICE_OPERATOR : SLICE_RANGE}});
    if (parsed.has_sequence) events_add_sequence(events, (Sequence){parsed.sequence, slice, parsed.is_backward});
}

static void add_operator(SpoolEvents *events, const Range *range, int64_t end) {
    const SpoolSpan *start = &range->record.span;
    bool is_users = start->head.id == SCOPE_USER;
    Label label = {events_name(events, (Text){range->text, range->length}),
                   .inputs = range->record.inputs ? events_definition(events, range->record.inputs).inputs : NO_NAME,
                   .kind = is_users ? SLICE_RANGE : SLICE_OPERATOR};
    uint32_t slice =
        events_add_slice(events, (EventSlice){SOURCE_TORCH, is_users ? "user_annotation" : "cpu_op",
                                              track_of(events, range->thread), start->head.time, end, NO_ID, label});
    if (start->sequence)
        events_add_sequence(events, (Sequence){start->sequence - 1, slice, start->head.id == SCOPE_BACKWARD});
}

static void add_async(SpoolEvents *events, const Range *range, int64_t end) {
    Timeline *timeline = &events->builder->timeline;
    const SpoolRecord *head = &range->record.span.head;
    events_count(events, head->kind == SPOOL_OPERATOR ? SOURCE_TORCH : SOURCE_NVTX);
    AsyncSpan span = {events_time(events, head->time), events_time(events, end), events_record(events)};
    span.end_record = events_record(events);
    span.label = events_point_label(events, events_name(events, (Text){range->text, range->length}), "user_annotation",
                                    track_of(events, range->thread));
    span.end_track = events_track(events, track_of(events, range->end_thread));
    if (head->kind != SPOOL_OPERATOR && head->id) host_note_domain(events, head->id);
    events_give_arguments(events, TEXTS_OF_SPANS, timeline->async_spans.count);
    events->failed |= !ARRAY_ADD(timeline->async_spans, span);
}

void range_finish(SpoolEvents *events, Range *range, int64_t end, bool has_ended) {
    const SpoolRecord *head = &range->record.span.head;
    int64_t until = MAX(MIN(end, events_window_end(events, head->time)), head->time);
    if (until <= range->latest_end) nest_cut_outlived(events, range);
    host_note_unfinished(events, has_ended && until == end);
    (until > range->latest_end      ? add_async
     : head->kind == SPOOL_OPERATOR ? add_operator
                                    : add_marked)(events, range, until);
    ARRAY_FREE(range->outlived);
    free(range);
}

void range_push(SpoolEvents *events, HostThread *thread, const SpoolItem *item) {
    Range *range = range_new(events, thread, item);
    if (range && ARRAY_ADD(thread->pushed, range)) {
        nest_begin(thread, range);
        return;
    }
    events->failed = true;
    free(range);
}

// Each domain nests by itself. A pop that finds nothing ends a range from before the window or the fork.
void range_pop(SpoolEvents *events, HostThread *thread, const SpoolRecord *record) {
    Range **pushed = thread->pushed.items;
    for (size_t count = thread->pushed.count, i = count; i-- && count - i <= FARTHEST_POP;) {
        if (pushed[i]->record.span.head.id != record->id) continue;
        nest_end(events, thread, pushed[i], record->time);
        range_finish(events, pushed[i], record->time, true);
        memmove(pushed + i, pushed + i + 1, (--thread->pushed.count - i) * sizeof(Range *));
        return;
    }
}

void ranges_end_pushed(SpoolEvents *events, HostThread *thread, int64_t time) {
    for (size_t i = 0; i < thread->pushed.count; i++)
        range_finish(events, thread->pushed.items[i], time, false);
    ARRAY_FREE(thread->pushed);
}
