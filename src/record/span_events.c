// PyTorch's operators and NVTX's started ranges. Either may end on another thread, whose chunk may come first.
#include <stdlib.h>

#include "record/events.h"

enum { FEWEST_BUCKETS = 64 };

static HalfSpan **bucket_of(const SpoolProcess *process, uint64_t key) {
    return &process->spans.items[map_mix(key) & (process->spans.count - 1)];
}

// Empties the table into one list.
static HalfSpan *take_all(SpoolProcess *process) {
    HalfSpan *all = NULL;
    for (size_t i = 0; i < process->spans.count; i++)
        for (HalfSpan *half; (half = process->spans.items[i]); all = half) {
            process->spans.items[i] = half->next;
            half->next = all;
        }
    return all;
}

static void insert(SpoolProcess *process, HalfSpan *half) {
    HalfSpan **bucket = bucket_of(process, half->record.key);
    half->next = *bucket;
    *bucket = half;
}

static bool make_room(SpoolProcess *process) {
    if (process->span_count < process->spans.count) return true;
    size_t wanted = MAX(2 * process->spans.count, FEWEST_BUCKETS);
    HalfSpan *all = take_all(process);
    bool has_grown = ARRAY_EXTEND(process->spans, wanted);
    for (HalfSpan *next; all; all = next) {
        next = all->next;
        insert(process, all);
    }
    return has_grown;
}

static void add_operator(SpoolEvents *events, const SpoolSpan *start, uint32_t thread, Text name, int64_t end,
                         bool is_whole) {
    bool is_users = start->head.id == SCOPE_USER;
    host_note_unfinished(events, is_whole);
    uint32_t slice = events_add_slice(
        events, (EventSlice){SOURCE_TORCH,
                             is_users ? "user_annotation" : "cpu_op",
                             {events->process.pid, thread},
                             start->head.time,
                             end,
                             NO_ID,
                             {events_name(events, name), .kind = is_users ? SLICE_RANGE : SLICE_OPERATOR}});
    if (start->sequence)
        events_add_sequence(events, (Sequence){start->sequence - 1, slice, start->head.id == SCOPE_BACKWARD});
}

static void add_async(SpoolEvents *events, const SpoolSpan *start, const uint32_t threads[2], Text name, int64_t end) {
    Timeline *timeline = &events->builder->timeline;
    events_count(events, start->head.kind == SPOOL_OPERATOR ? SOURCE_TORCH : SOURCE_NVTX);
    AsyncSpan span = {events_time(events, start->head.time), events_time(events, end), events_record(events)};
    span.end_record = events_record(events);
    span.label = events_point_label(events, events_name(events, name), "user_annotation",
                                    (EventTrack){events->process.pid, threads[0]});
    span.end_track = events_track(events, (EventTrack){events->process.pid, threads[1]});
    if (start->head.kind == SPOOL_RANGE_START && start->head.id) host_note_domain(events, start->head.id);
    events_give_arguments(events, TEXTS_OF_SPANS, timeline->async_spans.count);
    events->failed |= !ARRAY_ADD(timeline->async_spans, span);
}

static void add_span(SpoolEvents *events, const SpoolSpan *start, const uint32_t threads[2], Text name, int64_t end,
                     bool has_ended) {
    int64_t until = MAX(MIN(end, events_window_end(events, start->head.time)), start->head.time);
    if (threads[0] != threads[1])
        add_async(events, start, threads, name, until);
    else if (start->head.kind == SPOOL_OPERATOR)
        add_operator(events, start, threads[0], name, until, has_ended && until == end);
    else
        host_add_range(events, threads[0], (OpenRange){start->head.time, start->head.id}, name, until,
                       has_ended && until == end);
}

static bool keep(SpoolProcess *process, uint32_t thread, const SpoolItem *item) {
    HalfSpan *half = malloc(sizeof *half + item->text.length);
    if (!half) return false;
    *half = (HalfSpan){NULL, item->span, thread, item->text.length};
    memcpy(half->text, item->text.data, half->length);
    insert(process, half);
    process->span_count++;
    return true;
}

void span_add(SpoolEvents *events, uint32_t thread, const SpoolItem *item) {
    SpoolProcess *process = &events->process;
    if (!make_room(process)) {
        events->failed = true;
        return;
    }
    HalfSpan **link = bucket_of(process, item->span.key);
    while (*link && (*link)->record.key != item->span.key)
        link = &(*link)->next;
    HalfSpan *other = *link;
    bool is_end = item->head.kind == SPOOL_SPAN_END;
    if (!other) events->failed |= !keep(process, thread, item);
    if (!other || is_end == (other->record.head.kind == SPOOL_SPAN_END)) return;
    SpoolSpan start = is_end ? other->record : item->span, end = is_end ? item->span : other->record;
    if (end.sequence && start.head.kind == SPOOL_OPERATOR) {
        start.head.id = SCOPE_BACKWARD;
        start.sequence = end.sequence;
    }
    uint32_t threads[] = {is_end ? other->thread : thread, is_end ? thread : other->thread};
    add_span(events, &start, threads, is_end ? (Text){other->text, other->length} : item->text, end.head.time, true);
    *link = other->next;
    process->span_count--;
    free(other);
}

void spans_end(SpoolEvents *events, int64_t time) {
    for (HalfSpan *half = take_all(&events->process), *next; half; half = next) {
        next = half->next;
        if (half->record.head.kind != SPOOL_SPAN_END)
            add_span(events, &half->record, (uint32_t[]){half->thread, half->thread}, (Text){half->text, half->length},
                     time, false);
        free(half);
    }
    ARRAY_FREE(events->process.spans);
}
