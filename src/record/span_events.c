// Pairs the ends of PyTorch's operators and NVTX's started ranges. Either may end on another thread, whose chunk may
// come first.
#include <stdlib.h>

#include "record/events.h"

enum { FEWEST_BUCKETS = 64 };

static Range **bucket_of(const SpoolProcess *process, uint64_t key) {
    return &process->spans.items[map_mix(key) & (process->spans.count - 1)];
}

// Empties the table into one list.
static Range *take_all(SpoolProcess *process) {
    Range *all = NULL;
    for (size_t i = 0; i < process->spans.count; i++)
        for (Range *half; (half = process->spans.items[i]); all = half) {
            process->spans.items[i] = half->next;
            half->next = all;
        }
    return all;
}

static void insert(SpoolProcess *process, Range *half) {
    Range **bucket = bucket_of(process, half->record.span.key);
    half->next = *bucket;
    *bucket = half;
}

static bool make_room(SpoolProcess *process) {
    if (process->span_count < process->spans.count) return true;
    size_t wanted = MAX(2 * process->spans.count, FEWEST_BUCKETS);
    Range *all = take_all(process);
    bool has_grown = ARRAY_EXTEND(process->spans, wanted);
    for (Range *next; all; all = next) {
        next = all->next;
        insert(process, all);
    }
    return has_grown;
}

static void join(SpoolEvents *events, Range *start, const SpoolSpan *end, uint32_t end_thread) {
    HostThread *threads = events->process.threads.items;
    SpoolSpan *span = &start->record.span;
    if (end->sequence && span->head.kind == SPOOL_OPERATOR) {
        span->head.id = SCOPE_BACKWARD;
        span->sequence = end->sequence;
    }
    start->end_thread = end_thread;
    if (end_thread == start->thread)
        nest_end(events, &threads[start->thread], start, end->head.time);
    else
        nest_set_apart(&threads[start->thread], start);
    range_finish(events, start, end->head.time, true);
}

void span_add(SpoolEvents *events, HostThread *thread, const SpoolItem *item) {
    SpoolProcess *process = &events->process;
    if (!make_room(process)) {
        events->failed = true;
        return;
    }
    Range **link = bucket_of(process, item->span.key);
    while (*link && (*link)->record.span.key != item->span.key)
        link = &(*link)->next;
    Range *other = *link;
    bool is_end = item->head.kind == SPOOL_SPAN_END;
    if (other && is_end == (other->record.span.head.kind == SPOOL_SPAN_END)) return;
    if (other) {
        *link = other->next;
        process->span_count--;
    }
    if (other && is_end) {
        join(events, other, &item->span, (uint32_t)(thread - process->threads.items));
        return;
    }
    Range *half = range_new(events, thread, item);
    if (half && other) {
        join(events, half, &other->record.span, other->thread);
    } else if (half) {
        insert(process, half);
        process->span_count++;
        if (!is_end) nest_begin(thread, half);
    }
    free(other);
}

void spans_end(SpoolEvents *events, int64_t time) {
    for (Range *half = take_all(&events->process), *next; half; half = next) {
        next = half->next;
        if (half->record.span.head.kind == SPOOL_SPAN_END)
            free(half);
        else
            range_finish(events, half, time, false);
    }
    ARRAY_FREE(events->process.spans);
}
