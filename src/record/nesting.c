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

void nest_leave_call(SpoolEvents *events, HostThread *thread) {
    size_t below = thread->calls.count - 1;
    Range *first = NULL;
    for (Range *range = thread->innermost; range && range->calls_below > below; range = range->outer)
        first = range;
    for (Range *range = first, *next; range; range = next) {
        next = range->inner;
        range->calls_below = below;
        if (range->first_calls_below - below > MOST_CUTS)
            nest_set_apart(thread, range);
        else
            host_add_piece(events, thread, &thread->calls.items[below], range->record.span.head.time, true);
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
        take_out(thread, thread->innermost);
    }
}
