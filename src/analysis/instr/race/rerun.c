#include "analysis/instr/race/rerun.h"

#include "instr/memory_use.h"

#define FOR_EACH_WARP(warp, rerun)                                                                                     \
    for (RerunWarp *warp = (rerun)->warps.items; warp < (rerun)->warps.items + (rerun)->warps.count; warp++)

void rerun_start(Rerun *rerun) {
    Clock *start = clock_new(rerun->warps.count);
    rerun->failed |= !start;
    rerun->has_started = start != NULL;
    FOR_EACH_WARP (warp, rerun) {
        warp->clocks = (WarpClocks){.index = (uint32_t)(warp - rerun->warps.items), .time = 1};
        clocks_adopt(&warp->clocks, ALL_LANES, start);
    }
    clock_drop(start);
}

// A lane that goes on shows that its warp sync is over.
static void end_warp_syncs(Rerun *rerun, RerunWarp *warp, uint32_t moving) {
    while (warp->at_warp_sync & moving) {
        unsigned lane = first_lane(warp->at_warp_sync & moving);
        uint32_t lanes = (warp->at_warp_sync & warp->members[lane]) | 1U << lane;
        Clock *clock = clock_new(rerun->warps.count);
        rerun->failed |= !clock;
        if (!clock) return;
        clocks_release(&warp->clocks, lanes, clock);
        clocks_adopt(&warp->clocks, lanes, clock);
        clock_drop(clock);
        warp->at_warp_sync &= ~lanes;
    }
}

static void run_access(Rerun *rerun, RerunWarp *warp, const Event *event) {
    rerun->failed |= !memory_access(&rerun->memory, &warp->clocks, event) ||
                     (event->may_acquire && !clocks_doubt(&warp->clocks, event->mask, DOUBT_FLAGS));
}

static void run_event(Rerun *rerun, RerunWarp *warp, const Event *event) {
    Memory *memory = &rerun->memory;
    Copies *copies = &memory->setting.copies;
    WarpClocks *clocks = &warp->clocks;
    switch (event->kind) {
    case EVENT_ACCESS: run_access(rerun, warp, event); break;
    case EVENT_BULK_COPY: {
        uint32_t mbarrier =
            event->bulk.mbarrier == NONE ? NONE : mbarriers_find(&rerun->mbarriers, event->bulk.mbarrier);
        uint32_t phase = mbarrier == NONE ? 0 : mbarriers_place_copy(&rerun->mbarriers, mbarrier, clocks);
        rerun->failed |= !memory_bulk_copy(memory, clocks, event, (Tie){mbarrier, phase});
        break;
    }
    case EVENT_PRODUCT: rerun->failed |= !memory_product(memory, clocks, event); break;
    case EVENT_PRODUCT_WAIT: rerun->failed |= !products_wait(copies, clocks, event->depth); break;
    case EVENT_FENCE: warp->fence_time = clocks->time++; break;
    case EVENT_PROXY_FENCE: rerun->failed |= !clocks_fence(clocks, event->mask); break;
    case EVENT_NOP: // as a warp sync, it would also spread what only some lanes know
        memory->setting.nop_until[clocks->index] = clocks->time++;
        rerun->failed |= !clocks_agree(clocks, event->mask) && !clocks_doubt(clocks, event->mask, DOUBT_NOPS);
        break;
    case EVENT_COPY_COMMIT: copies->of[clocks->index].commits++; break;
    case EVENT_COPY_WAIT: copies_wait(copies, clocks, event->depth); break;
    case EVENT_WARP_SYNC:
        warp->at_warp_sync |= event->mask;
        FOR_EACH_LANE (lane, event->mask)
            warp->members[lane] = event->rows[0][lane];
        break;
    case EVENT_EXIT: warp->live &= ~event->mask; break;
    default:
        warp->at_barrier |= event->mask;
        warp->barrier = event->barrier;
        warp->waits = event->waits;
    }
}

// Whether all the lanes that will come to the barrier are there.
static bool is_gathered(const Rerun *rerun, const RerunWarp *warp) {
    if (!warp->at_barrier) return false;
    if (!(warp->live & ~warp->at_barrier)) return true;
    const Event *next = queue_head(&warp->queue);
    if (!next) return rerun->is_ending;
    return next->mask & warp->at_barrier || (next->kind == EVENT_BARRIER && next->barrier.id != warp->barrier.id);
}

// The event with which it waits for the next step, or NULL.
static Event *stop_of(const Rerun *rerun, const RerunWarp *warp) {
    return is_gathered(rerun, warp) ? NULL : queue_head(&warp->queue);
}

// False if it has run out of events, and more may come.
static bool run_alone(Rerun *rerun, RerunWarp *warp) {
    for (Event *event; !rerun->failed && (event = stop_of(rerun, warp)); queue_pop(&warp->queue)) {
        end_warp_syncs(rerun, warp, event->mask);
        if (event->kind > EVENT_BARRIER) return true;
        run_event(rerun, warp, event);
    }
    if (rerun->is_ending && warp->may_have_exited && !queue_head(&warp->queue)) warp->live = 0;
    return is_gathered(rerun, warp) || !warp->live || rerun->is_ending;
}

static void end_round(Rerun *rerun, uint32_t id) {
    Round *round = &rerun->rounds.items[id];
    bool is_of_all = true;
    FOR_EACH_WARP (warp, rerun) {
        if (!warp->has_arrived || warp->barrier.id != id) {
            is_of_all &= rerun_warp_is_done(warp);
            continue;
        }
        is_of_all &= !(warp->live & ~warp->at_barrier);
        clocks_adopt(&warp->clocks, warp->at_barrier, round->clock);
        warp->at_barrier = 0;
        warp->has_arrived = false;
    }
    if (is_of_all) {
        rerun->failed |= !memory_pass_barrier(&rerun->memory, round->clock);
        round->clock->doubts = 0;
    }
    clock_drop(round->last_clock);
    *round = (Round){.last_clock = round->clock, .last_arrivals = round->arrivals};
}

// False if its last arrival is still waiting for its round to end.
static bool arrive(Rerun *rerun, RerunWarp *warp) {
    uint32_t id = warp->barrier.id, own = 1U << warp->clocks.index;
    rerun->failed |= !ARRAY_EXTEND(rerun->rounds, id + 1U);
    if (rerun->failed || rerun->rounds.items[id].arrivals.warps & own) return false;
    Round *round = &rerun->rounds.items[id];
    if (!round->clock && !(round->clock = clock_new(rerun->warps.count))) {
        rerun->failed = true;
        return false;
    }
    // A warp that is new to this barrier could have taken a place in the round before, unless it comes after that.
    if (warp->barrier.threads && !(round->last_arrivals.warps & own) &&
        !clocks_follow(&warp->clocks, &round->last_arrivals))
        rerun->mbarriers.is_ambiguous = true;
    round->threads = warp->barrier.threads;
    round->arrivals.warps |= own;
    round->arrivals.times[warp->clocks.index] = warp->clocks.time;
    clocks_release(&warp->clocks, warp->at_barrier, round->clock);
    warp->has_arrived = warp->waits;
    if (!warp->waits) warp->at_barrier = 0;
    if (round->threads && lane_count(round->arrivals.warps) * LANES >= round->threads) end_round(rerun, id);
    return true;
}

// Rounds that lack only warps which have exited, or of which nothing more was traced.
static bool end_full_rounds(Rerun *rerun) {
    uint32_t busy = 0, silent = 0;
    FOR_EACH_WARP (warp, rerun) {
        if (rerun_warp_is_done(warp)) continue;
        *(warp->at_barrier || queue_head(&warp->queue) ? &busy : &silent) |= 1U << warp->clocks.index;
    }
    for (uint32_t id = 0; id < rerun->rounds.count; id++) {
        uint32_t arrived = rerun->rounds.items[id].arrivals.warps;
        if (!arrived || busy & ~arrived) continue;
        rerun->memory.setting.missed |= silent & ~arrived;
        end_round(rerun, id);
        return true;
    }
    return false;
}

static Outcome await_cluster(Rerun *rerun, RerunWarp *warp, uint32_t lanes) {
    const Round *round = rerun->rounds.count > CLUSTER_BARRIER ? &rerun->rounds.items[CLUSTER_BARRIER] : NULL;
    if (!round || !round->last_clock || round->arrivals.warps >> warp->clocks.index & 1) return OUTCOME_BLOCKED;
    return clocks_acquire(&warp->clocks, lanes, round->last_clock) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
}

static Outcome use_mbarrier(Rerun *rerun, RerunWarp *warp, Event *event) {
    uint32_t lanes = event->mask, address = event->rows[0][first_lane(lanes)] % SHARED_WINDOW;
    if (event->kind == EVENT_MBARRIER_INIT && !contents_fill(&rerun->memory.contents, address, sizeof(uint64_t)))
        return OUTCOME_NO_MEMORY;
    Outcome outcome = mbarriers_apply(&rerun->mbarriers, &rerun->memory.setting.copies, &warp->clocks, event);
    bool may_spread = outcome == OUTCOME_DONE && event->kind == EVENT_MBARRIER_WAIT && rerun->memory.setting.hides_nops;
    return may_spread && !clocks_doubt(&warp->clocks, warp->live & ~lanes, DOUBT_UNTRACED_NOPS) ? OUTCOME_NO_MEMORY
                                                                                                : outcome;
}

static bool try_event(Rerun *rerun, RerunWarp *warp, Event *event) {
    Outcome outcome = OUTCOME_DONE;
    switch (event->kind) {
    case EVENT_BLIND_WARP_SYNC:
        rerun->has_blind_sync = true;
        rerun->memory.setting.blind_until[warp->clocks.index] = warp->clocks.time++;
        break;
    case EVENT_OPAQUE_WAIT: rerun->failed |= !clocks_doubt(&warp->clocks, ALL_LANES, event->doubts); break;
    case EVENT_CLUSTER_WAIT: outcome = await_cluster(rerun, warp, event->mask); break;
    case EVENT_RELEASE:
        rerun->failed |= !flags_release(&rerun->flags, &warp->clocks, event, warp->fence_time);
        run_access(rerun, warp, event);
        break;
    case EVENT_POLL: outcome = OUTCOME_BLOCKED; break;
    default: outcome = use_mbarrier(rerun, warp, event);
    }
    rerun->failed |= outcome == OUTCOME_NO_MEMORY;
    if (outcome == OUTCOME_DONE) queue_pop(&warp->queue);
    return outcome == OUTCOME_DONE;
}

// Ends one loop that waits for a flag. One without news waits for the host or another block, or for ever.
static bool end_poll(Rerun *rerun, bool needs_news) {
    FOR_EACH_WARP (warp, rerun) {
        const Event *event = stop_of(rerun, warp);
        if (!event || event->kind != EVENT_POLL ||
            (needs_news && !flags_have_news(&rerun->flags, &warp->clocks, event)))
            continue;
        rerun->failed |= !flags_acquire(&rerun->flags, &warp->clocks, event);
        run_access(rerun, warp, event);
        queue_pop(&warp->queue);
        return true;
    }
    return false;
}

// Adds the warps that are at a wait to `waiting`.
static bool try_waits(Rerun *rerun, bool defers, uint32_t *waiting) {
    bool has_moved = false;
    rerun->mbarriers.defers_waits = defers;
    FOR_EACH_WARP (warp, rerun) {
        Event *event = stop_of(rerun, warp);
        if (!event || event->kind != EVENT_MBARRIER_WAIT) continue;
        *waiting |= 1U << warp->clocks.index;
        has_moved |= try_event(rerun, warp, event);
    }
    return has_moved;
}

// A phase's copies may start after its last arrival. So its end is seen only once nothing else can move, or once the
// next phase has ended too.
static bool step(Rerun *rerun) {
    uint32_t waiting = 0;
    bool has_moved = try_waits(rerun, true, &waiting);
    FOR_EACH_WARP (warp, rerun) // one that a round sets free in this step must first run alone
        waiting |= (uint32_t)warp->has_arrived << warp->clocks.index;
    FOR_EACH_WARP (warp, rerun) {
        if (waiting >> warp->clocks.index & 1) continue;
        Event *event = stop_of(rerun, warp);
        has_moved |= event ? try_event(rerun, warp, event) : warp->at_barrier && arrive(rerun, warp);
    }
    return has_moved || try_waits(rerun, false, &waiting) || end_poll(rerun, true) || end_full_rounds(rerun) ||
           end_poll(rerun, false);
}

// No warp can go on by the rules, so the trace lacks what let one go on. False if none has anything left to do.
static bool force(Rerun *rerun) {
    FOR_EACH_WARP (warp, rerun) {
        const Event *event = stop_of(rerun, warp);
        if (!event) continue;
        if (event->kind == EVENT_MBARRIER_WAIT || event->kind == EVENT_CLUSTER_WAIT)
            rerun->failed |= !clocks_doubt(&warp->clocks, ALL_LANES, DOUBT_UNPAIRED);
        if (event->kind == EVENT_COPY_ARRIVE || event->kind == EVENT_PRODUCT_ARRIVE) rerun->vague |= DOUBT_COPY_WAITS;
        queue_pop(&warp->queue);
        return true;
    }
    FOR_EACH_WARP (warp, rerun) {
        if (!warp->at_barrier || !queue_head(&warp->queue)) continue;
        rerun->guessed |= DOUBT_UNPAIRED;
        rerun->rounds.items[warp->barrier.id].clock->doubts |= DOUBT_UNPAIRED;
        end_round(rerun, warp->barrier.id);
        return true;
    }
    return false;
}

static bool all_wait_with_events(const Rerun *rerun) {
    FOR_EACH_WARP (warp, rerun)
        if (warp->at_barrier && !queue_head(&warp->queue)) return false;
    return true;
}

static void run_together(Rerun *rerun) {
    while (!rerun->failed) {
        bool are_stopped = true;
        FOR_EACH_WARP (warp, rerun)
            are_stopped &= run_alone(rerun, warp);
        if (!are_stopped || rerun->failed) return;
        if (step(rerun)) continue;
        // Which warp is forced must not depend on whose records have come so far.
        if (!(rerun->is_ending || all_wait_with_events(rerun)) || !force(rerun)) return;
    }
}

void rerun_advance(Rerun *rerun, RerunWarp *warp) {
    if (rerun->has_started && run_alone(rerun, warp)) run_together(rerun);
}

void rerun_end(Rerun *rerun) {
    rerun->is_ending = true;
    if (rerun->has_started) run_together(rerun);
}

void rerun_free(Rerun *rerun) {
    for (size_t i = 0; i < rerun->warps.count; i++) {
        ARRAY_FREE(rerun->warps.items[i].queue.words);
        clocks_adopt(&rerun->warps.items[i].clocks, ALL_LANES, NULL);
    }
    for (size_t id = 0; id < rerun->rounds.count; id++) {
        clock_drop(rerun->rounds.items[id].clock);
        clock_drop(rerun->rounds.items[id].last_clock);
    }
    ARRAY_FREE(rerun->warps);
    ARRAY_FREE(rerun->rounds);
    mbarriers_free(&rerun->mbarriers);
    flags_free(&rerun->flags);
    memory_free(&rerun->memory);
}
