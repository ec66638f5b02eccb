// Keeps the slices of a thread from crossing, since viewers draw those wrongly or not at all. No time is changed.
// A Python call in which a range begins or ends is cut there, as the call of `__enter__` is by a `with` block's range.
// Of two ranges that cross, one is set apart as an async span.
#include "record/events.h"

// A range that would cut more calls is set apart too, so that time stays linear.
enum { MOST_CUTS = 64 };

void nest_begin(HostThread *thread, Range *range) {
    range->calls_below = range->first_calls_below = thread->calls.count;
    range->outer = thread->innermost;
    range->is_nested = true;
    if (range->outer) range->outer->inner = range;
    thread->innermost = range;
}

static void take_out(HostThread *thread, Range *range) {
    if (!range->is_nested) return;
    if (range->outer) range->outer->inner = range->inner;
    *(range->inner ? &range->inner->outer : &thread->innermost) = range->outer;
    range->is_nested = false;
}

void nest_set_apart(HostThread *thread, Range *range) {
    take_out(thread, range);
    range->latest_end = NO_TIME;
}

// The cut waits, since the range may yet be set apart.
void nest_leave_call(SpoolEvents *events, HostThread *thread, uint32_t slice) {
    for (Range *range = thread->innermost, *outer; range && range->calls_below > thread->calls.count; range = outer) {
        outer = range->outer;
        range->calls_below = thread->calls.count;
        if (range->first_calls_below - range->calls_below > MOST_CUTS)
            nest_set_apart(thread, range);
        else if (slice != NONE)
            events->failed |= !ARRAY_ADD(range->outlived, slice);
    }
}

// Inner ranges end first, so it is the first piece of a call that is cut. Only those that outlast their thread or
// window come in any order.
void nest_cut_outlived(SpoolEvents *events, const Range *range) {
    const HostThread *thread = &events->process.threads.items[range->thread];
    Map *next_pieces = &events->process.next_pieces;
    Timeline *timeline = &events->builder->timeline;
    int64_t time = range->record.span.head.time, at = events_time(events, time);
    for (size_t i = 0; i < range->outlived.count; i++) {
        uint32_t slice = range->outlived.items[i];
        while (slice_end(timeline, slice) <= at && map_get(next_pieces, slice) != NONE)
            slice = map_get(next_pieces, slice);
        int64_t rest = slice_end(timeline, slice) - at;
        if (rest <= 0 || at <= slice_start(timeline, slice)) continue;
        timeline->slices.duration.items[slice] -= rest;
        const Label *label = slice_label(timeline, slice);
        uint32_t piece =
            host_add_frame(events, thread, (Definition){label->name, label->location}, time, time + rest, true);
        uint32_t next = map_get(next_pieces, slice);
        if (piece != NONE && range->is_left_open)
            events->failed |=
                !map_put(next_pieces, slice, piece) || (next != NONE && !map_put(next_pieces, piece, next));
    }
}

// Operators own the device work. NVTX's started ranges are meant to overlap, and neither of two is the other's parent.
typedef enum Claim { CLAIM_NONE, CLAIM_RANGE, CLAIM_OPERATOR } Claim;

static Claim claim_of(const Range *range) {
    const SpoolRecord *head = &range->record.span.head;
    if (head->kind == SPOOL_RANGE_START) return CLAIM_NONE;
    return head->kind == SPOOL_OPERATOR && head->id != SCOPE_USER ? CLAIM_OPERATOR : CLAIM_RANGE;
}

void nest_end(SpoolEvents *events, HostThread *thread, Range *range, int64_t time) {
    if (!range->is_nested) return;
    bool gives_way =
        (range->inner && claim_of(range) == CLAIM_NONE) || thread->calls.count - range->calls_below > MOST_CUTS;
    while (range->inner && claim_of(range->inner) <= claim_of(range))
        nest_set_apart(thread, range->inner);
    if (gives_way || range->inner) {
        nest_set_apart(thread, range);
        return;
    }
    for (size_t i = range->calls_below; i < thread->calls.count; i++)
        host_add_piece(events, thread, &thread->calls.items[i], time, true);
    take_out(thread, range);
}

// What is pushed or called ends now. A span may go on, but then no longer lies within them.
void nest_end_thread(HostThread *thread, int64_t time) {
    bool is_enclosed = thread->calls.count || thread->pushed.count;
    while (thread->innermost) {
        if (is_enclosed) thread->innermost->latest_end = time;
        thread->innermost->is_left_open = true;
        take_out(thread, thread->innermost);
    }
}
