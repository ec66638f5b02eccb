// One sentence on why a kernel does not end.
#include <inttypes.h>

#include "analysis/instr/hang/hang.h"

// The later, the more it says.
typedef enum Cause {
    CAUSE_NONE,
    CAUSE_STILL_RUNNING,
    CAUSE_WAITS_FOR_RUNNING,
    CAUSE_WAITS_FOR_ABSENT,
    CAUSE_LOOPS,
    CAUSE_WAITS_FOR_LOOPING,
    CAUSE_TOO_FEW_ARRIVE,
    CAUSE_DIFFERENT_BARRIERS,
} Cause;

typedef struct Suspicion {
    Cause cause;
    const WarpEnd *warp, *other;
    int64_t arrived; // warps at that barrier
    int64_t absent;  // the id of a warp without records
} Suspicion;

static bool is_at_block_barrier(const WarpEnd *end) {
    return end->state == STATE_BARRIER && end->barrier.id != NONE;
}

static uint32_t arrivals_at(const WarpEnd *warp, uint32_t id) {
    return warp->arrivals ? warp->arrivals->of[id] : 0;
}

// The warps that it waits for may have arrived and gone on, before the trace has its next record.
static bool can_pass(const WarpEnd *first, const WarpEnd *end, const WarpEnd *warp, int64_t waiting) {
    uint32_t id = warp->barrier.id, round = (warp->barrier.threads + LANES - 1) / LANES;
    int64_t arrivals = 0;
    bool all_came = true;
    for (const WarpEnd *peer = first; peer < end; peer++) {
        arrivals += arrivals_at(peer, id);
        all_came &=
            peer->state == STATE_FINISHED || peer->barrier.id == id || arrivals_at(peer, id) >= arrivals_at(warp, id);
    }
    return round ? waiting > arrivals % round : all_came;
}

// Without a warp that can still move, a barrier that lacks warps lacks them for ever.
static Suspicion suspect_barriers(const WarpEnd *first, const WarpEnd *end, const WarpEnd *waiting) {
    Suspicion suspicion = {CAUSE_STILL_RUNNING, waiting};
    for (const WarpEnd *warp = first; warp < end; warp++) {
        if (warp->state != STATE_BARRIER) continue;
        if (!is_at_block_barrier(warp)) return suspicion;
        int64_t arrived = 0;
        const WarpEnd *other = NULL;
        for (const WarpEnd *peer = end; peer-- > first;) {
            arrived += is_at_block_barrier(peer) && peer->barrier.id == warp->barrier.id;
            if (is_at_block_barrier(peer) && peer->barrier.id != warp->barrier.id) other = peer;
        }
        if (can_pass(first, end, warp, arrived)) return (Suspicion){CAUSE_STILL_RUNNING, waiting};
        if (warp == waiting)
            suspicion = (Suspicion){other ? CAUSE_DIFFERENT_BARRIERS : CAUSE_TOO_FEW_ARRIVE, warp, other, arrived};
    }
    return suspicion;
}

static Suspicion suspect_block(const WarpEnd *first, const WarpEnd *end, const InstrTrace *trace) {
    const WarpEnd *in_state[STATE_FINISHED + 1] = {0};
    for (const WarpEnd *warp = end; warp-- > first;)
        in_state[warp->state] = warp;
    const WarpEnd *waiting = in_state[STATE_BARRIER], *looping = in_state[STATE_LOOPING],
                  *running = in_state[STATE_RUNNING];
    if (waiting && site_sass(trace, waiting->site) && site_sass(trace, waiting->site)->role == ROLE_WARP_SYNC) {
        running = running ? running : waiting; // it waits for its own lanes
        waiting = NULL;
    }
    if (looping)
        return waiting ? (Suspicion){CAUSE_WAITS_FOR_LOOPING, waiting, looping} : (Suspicion){CAUSE_LOOPS, looping};
    if (!waiting) return (Suspicion){running ? CAUSE_STILL_RUNNING : CAUSE_NONE, running};
    if (running) return (Suspicion){CAUSE_WAITS_FOR_RUNNING, waiting, running};
    int64_t size = (int64_t)kernel_warps_per_block(launch_kernel(trace, first->launch));
    if (!first->has_block) return (Suspicion){CAUSE_STILL_RUNNING, waiting};
    if (end - first >= size) return suspect_barriers(first, end, waiting);
    int64_t absent = first->id - first->id % size;
    for (const WarpEnd *warp = first; warp < end && warp->id == absent && absent < INT64_MAX; warp++)
        absent++;
    bool needs_it = is_at_block_barrier(waiting) && !waiting->barrier.threads;
    return (Suspicion){needs_it ? CAUSE_WAITS_FOR_ABSENT : CAUSE_STILL_RUNNING, waiting, .absent = absent};
}

static Suspicion suspect(const WarpEnds *ends, const InstrTrace *trace) {
    Suspicion best = {CAUSE_NONE};
    for (size_t at = 0, next; at < ends->count; at = next) {
        const WarpEnd *first = &ends->items[at];
        for (next = at + 1; next < MIN(ends->count, at + MOST_WARPS) && first->has_block; next++)
            if (ends->items[next].launch != first->launch || ends->items[next].block != first->block) break;
        Suspicion own = suspect_block(first, ends->items + next, trace);
        if (own.cause > best.cause) best = own;
    }
    return best;
}

static void write_loop(const WarpEnd *warp, const InstrTrace *trace, Buffer *out) {
    buffer_format(out, "%s a loop of %s instruction%s from %s to %s%s",
                  warp->loop.awaits_mbarrier ? "waits for an mbarrier in" : "repeats",
                  figure_count(warp->loop.period).text, plural(warp->loop.period),
                  site_place(trace, warp->loop.first).text, site_place(trace, warp->loop.last).text,
                  warp->has_values ? " with unchanging registers" : ", to judge by its pcs alone");
}

// Returns what to try.
static const char *write_cause(Suspicion suspicion, const InstrTrace *trace, Buffer *out) {
    const WarpEnd *warp = suspicion.warp, *other = suspicion.other;
    buffer_format(out, "Warp %" PRId64, warp->id);
    if (warp->has_block) buffer_format(out, " of block %s", block_words(warp->block).text);
    if (suspicion.cause == CAUSE_LOOPS) {
        buffer_char(out, ' ');
        write_loop(warp, trace, out);
        return warp->loop.awaits_mbarrier
                   ? "Check the mbarrier's count, its expected bytes and the parity that is waited for."
                   : "Find who should change what the loop reads, and check that it runs and that the read is volatile "
                     "or atomic.";
    }
    if (suspicion.cause == CAUSE_STILL_RUNNING) {
        buffer_format(out, " was last at %s, and nothing shows that it is stuck", site_place(trace, warp->site).text);
        return "The trace may have been cut short, or the kernel may be slow, or count in a loop that never ends.";
    }
    buffer_format(out, " waits at the barrier at %s", site_place(trace, warp->site).text);
    if (suspicion.cause == CAUSE_TOO_FEW_ARRIVE) {
        buffer_format(out, " for %u threads, but only %" PRId64 " wait there and no other warp of the block is left",
                      warp->barrier.threads, suspicion.arrived * LANES);
        return "Check the barrier's thread count, and that no warp exits before it arrives.";
    }
    if (!other) {
        buffer_format(out, " for warp %" PRId64 ", which has left no record", suspicion.absent);
        return "A block's warps start together, so its records were lost, or filtered out, or it is stuck before them.";
    }
    buffer_format(out, " for warp %" PRId64 ", which ", other->id);
    if (suspicion.cause == CAUSE_WAITS_FOR_RUNNING) {
        buffer_format(out, "was still running at %s", site_place(trace, other->site).text);
        return "The trace may have been cut short, or that warp may be slow, or count in a loop that never ends.";
    }
    if (suspicion.cause == CAUSE_WAITS_FOR_LOOPING) {
        write_loop(other, trace, out);
        return "If the loop waits for something that is done after the barrier, neither can go on; do it before the "
               "barrier.";
    }
    buffer_format(out, "waits at another barrier at %s", site_place(trace, other->site).text);
    return "Make all warps that share barriers reach them in the same order.";
}

void hang_diagnose(const WarpEnds *ends, int64_t never_ran, const InstrTrace *trace, const ws_table *states,
                   ws_result *result) {
    Suspicion suspicion = suspect(ends, trace);
    const WarpEnd *spinner = suspicion.cause == CAUSE_LOOPS               ? suspicion.warp
                             : suspicion.cause == CAUSE_WAITS_FOR_LOOPING ? suspicion.other
                                                                          : NULL;
    Finding finding = {"no-hang", WS_SEVERITY_INFO};
    Buffer text = {0};
    if (!ends->count) {
        finding.code = "hang-unknown";
        buffer_string(&text, "The trace holds no executed instructions");
    } else if (!suspicion.warp) {
        buffer_string(&text, never_ran ? "Every warp that ran has finished" : "Every warp has finished");
    } else if (!spinner && !instr_has_every_instruction(trace)) {
        finding = (Finding){"hang-unknown", WS_SEVERITY_INFO, .advice = "`trace -i reg_trace` records all."};
        buffer_string(&text, "Only some instructions were traced, so it is not known which warps have finished");
    } else {
        finding = (Finding){"hang", WS_SEVERITY_ERROR, .table = states, .row = suspicion.warp->row};
        if (spinner ? !spinner->has_values : suspicion.cause == CAUSE_WAITS_FOR_ABSENT)
            finding.severity = WS_SEVERITY_WARNING;
        if (suspicion.cause < CAUSE_WAITS_FOR_ABSENT) {
            finding.code = "still-running";
            finding.severity = WS_SEVERITY_INFO;
        }
        finding.advice = write_cause(suspicion, trace, &text);
        if (spinner && spinner->has_values && !instr_has_every_instruction(trace)) {
            finding.severity = WS_SEVERITY_WARNING;
            buffer_string(&text, ", though a filter may hide the instructions that make progress");
        }
    }
    if (never_ran && ends->count)
        buffer_format(&text, "; %s warp%s never ran", figure_count(never_ran).text, plural(never_ran));
    result_add_finding(result, finding, "%.*s.", TEXT_ARGS(buffer_view(&text)));
    result->failed |= text.failed;
    buffer_free(&text);
}
