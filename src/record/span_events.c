// PyTorch's operators and NVTX's started ranges. Either may end on another thread, whose chunk may come first.
#include <inttypes.h>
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

static void write_operator(SpoolEvents *events, const SpoolSpan *start, uint32_t thread, Text name, int64_t end,
                           bool is_whole) {
    Buffer *out = events->out;
    event_begin_slice(events, SOURCE_TORCH, start->head.id == SCOPE_USER ? "user_annotation" : "cpu_op",
                      events_quote(events, name), (EventTrack){events->process.pid, thread}, start->head.time, end);
    buffer_string(out, ",\"args\":{");
    if (start->sequence)
        buffer_format(out, "\"Sequence number\":%" PRIu64 ",\"Fwd thread id\":%d%s", start->sequence - 1,
                      start->head.id == SCOPE_BACKWARD, is_whole ? "" : ",");
    buffer_string(out, is_whole ? "}}" : "\"unfinished\":true}}");
}

static void write_async(SpoolEvents *events, const SpoolSpan *start, const uint32_t threads[2], Text name,
                        int64_t end) {
    events_count(events, start->head.kind == SPOOL_OPERATOR ? SOURCE_TORCH : SOURCE_NVTX);
    for (int is_end = 0; is_end < 2; is_end++) {
        event_begin(events, is_end ? 'e' : 'b', "user_annotation", events_quote(events, name),
                    (EventTrack){events->process.pid, threads[is_end]}, is_end ? end : start->head.time);
        buffer_format(events->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", start->key);
        if (start->head.kind == SPOOL_RANGE_START && start->head.id)
            buffer_format(events->out, ",\"args\":{\"domain\":%.*s}",
                          TEXT_ARGS(events_definition(events, start->head.id).name));
        buffer_char(events->out, '}');
    }
}

static void write_span(SpoolEvents *events, const SpoolSpan *start, const uint32_t threads[2], Text name, int64_t end,
                       bool has_ended) {
    int64_t until = MAX(MIN(end, events_window_end(events, start->head.time)), start->head.time);
    if (threads[0] != threads[1])
        write_async(events, start, threads, name, until);
    else if (start->head.kind == SPOOL_OPERATOR)
        write_operator(events, start, threads[0], name, until, has_ended && until == end);
    else
        host_write_range(events, threads[0], (OpenRange){start->head.time, start->head.id}, name, until,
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
        events->out->failed = true;
        return;
    }
    HalfSpan **link = bucket_of(process, item->span.key);
    while (*link && (*link)->record.key != item->span.key)
        link = &(*link)->next;
    HalfSpan *other = *link;
    bool is_end = item->head.kind == SPOOL_SPAN_END;
    if (!other) events->out->failed |= !keep(process, thread, item);
    if (!other || is_end == (other->record.head.kind == SPOOL_SPAN_END)) return;
    SpoolSpan start = is_end ? other->record : item->span, end = is_end ? item->span : other->record;
    if (end.sequence && start.head.kind == SPOOL_OPERATOR) {
        start.head.id = SCOPE_BACKWARD;
        start.sequence = end.sequence;
    }
    uint32_t threads[] = {is_end ? other->thread : thread, is_end ? thread : other->thread};
    write_span(events, &start, threads, is_end ? (Text){other->text, other->length} : item->text, end.head.time, true);
    *link = other->next;
    process->span_count--;
    free(other);
}

void spans_end(SpoolEvents *events, int64_t time) {
    for (HalfSpan *half = take_all(&events->process), *next; half; half = next) {
        next = half->next;
        if (half->record.head.kind != SPOOL_SPAN_END)
            write_span(events, &half->record, (uint32_t[]){half->thread, half->thread},
                       (Text){half->text, half->length}, time, false);
        free(half);
    }
    ARRAY_FREE(events->process.spans);
}
