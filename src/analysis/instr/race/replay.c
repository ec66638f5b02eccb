#include "analysis/instr/race/replay.h"

#define FOR_EACH_WARP(warp, replay)                                                                                    \
    for (ReplayWarp *warp = (replay)->warps.items; warp < (replay)->warps.items + (replay)->warps.count; warp++)

void replay_start(Replay *replay) {
    Clock *start = clock_new(replay->warps.count);
    replay->failed |= !start;
    replay->has_started = start != NULL;
    FOR_EACH_WARP (warp, replay) {
        warp->clocks = (WarpClocks){.index = (uint32_t)(warp - replay->warps.items), .time = 1};
        clocks_adopt(&warp->clocks, ALL_LANES, start);
    }
    clock_drop(start);
}

// A lane that goes on shows that its warp sync is over.
static void end_warp_syncs(Replay *replay, ReplayWarp *warp, uint32_t moving) {
    while (warp->at_warp_sync & moving) {
        unsigned lane = first_lane(warp->at_warp_sync & moving);
        uint32_t lanes = (warp->at_warp_sync & warp->members[lane]) | 1U << lane;
        Clock *clock = clock_new(replay->warps.count);
        replay->failed |= !clock;
        if (!clock) return;
        clocks_release(&warp->clocks, lanes, clock);
        clocks_adopt(&warp->clocks, lanes, clock);
        clock_drop(clock);
        warp->at_warp_sync &= ~lanes;
    }
}

static void run_event(Replay *replay, ReplayWarp *warp, const Event *event) {
    Shadow *shadow = &replay->shadow;
    switch (event->kind) {
    case EVENT_ACCESS: replay->failed |= !shadow_access(shadow, replay->trace, &warp->clocks, event); break;
    case EVENT_BULK_COPY: {
        uint32_t mbarrier =
            event->bulk.mbarrier == NONE ? NONE : mbarriers_find(&replay->mbarriers, event->bulk.mbarrier);
        replay->failed |= !shadow_bulk_copy(shadow, replay->trace, &warp->clocks, event, mbarrier);
        break;
    }
    case EVENT_COPY_COMMIT: shadow->copies[warp->clocks.index].commits++; break;
    case EVENT_COPY_WAIT: shadow_wait_for_copies(shadow, &warp->clocks, event->depth); break;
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
static bool is_gathered(const Replay *replay, const ReplayWarp *warp) {
    if (!warp->at_barrier) return false;
    if (!(warp->live & ~warp->at_barrier)) return true;
    const Event *next = queue_head(&warp->queue);
    if (!next) return replay->is_ending;
    return next->mask & warp->at_barrier || (next->kind == EVENT_BARRIER && next->barrier.id != warp->barrier.id);
}

// The event with which it waits for the next step, or NULL.
static Event *stop_of(const Replay *replay, const ReplayWarp *warp) {
    return is_gathered(replay, warp) ? NULL : queue_head(&warp->queue);
}

// False if it has run out of events, and more may come.
static bool run_alone(Replay *replay, ReplayWarp *warp) {
    for (Event *event; !replay->failed && (event = stop_of(replay, warp)); queue_pop(&warp->queue)) {
        end_warp_syncs(replay, warp, event->mask);
        if (event->kind > EVENT_BARRIER) return true;
        run_event(replay, warp, event);
    }
    if (replay->is_ending && warp->may_have_exited && !queue_head(&warp->queue)) warp->live = 0;
    return is_gathered(replay, warp) || !warp->live || replay->is_ending;
}

static void end_round(Replay *replay, uint32_t id) {
    Round *round = &replay->rounds.items[id];
    bool is_of_all = true;
    FOR_EACH_WARP (warp, replay) {
        if (!warp->has_arrived || warp->barrier.id != id) {
            is_of_all &= replay_warp_is_done(warp);
            continue;
        }
        is_of_all &= !(warp->live & ~warp->at_barrier);
        clocks_adopt(&warp->clocks, warp->at_barrier, round->clock);
        warp->at_barrier = 0;
        warp->has_arrived = false;
    }
    if (is_of_all) {
        replay->failed |= !shadow_prune(&replay->shadow, round->clock);
        round->clock->doubts = 0;
    }
    clock_drop(round->last_clock);
    *round = (Round){.last_clock = round->clock, .last_arrivals = round->arrivals};
}

// False if its last arrival is still waiting for its round to end.
static bool arrive(Replay *replay, ReplayWarp *warp) {
    uint32_t id = warp->barrier.id, own = 1U << warp->clocks.index;
    replay->failed |= !ARRAY_EXTEND(replay->rounds, id + 1U);
    if (replay->failed || replay->rounds.items[id].arrivals.warps & own) return false;
    Round *round = &replay->rounds.items[id];
    if (!round->clock && !(round->clock = clock_new(replay->warps.count))) {
        replay->failed = true;
        return false;
    }
    // A warp that is new to this barrier could have taken a place in the round before, unless it comes after that.
    if (warp->barrier.threads && !(round->last_arrivals.warps & own) &&
        !clocks_follow(&warp->clocks, &round->last_arrivals))
        replay->mbarriers.is_ambiguous = true;
    round->threads = warp->barrier.threads;
    round->arrivals.warps |= own;
    round->arrivals.times[warp->clocks.index] = warp->clocks.time;
    clocks_release(&warp->clocks, warp->at_barrier, round->clock);
    warp->has_arrived = warp->waits;
    if (!warp->waits) warp->at_barrier = 0;
    if (round->threads && lane_count(round->arrivals.warps) * LANES >= round->threads) end_round(replay, id);
    return true;
}

// Rounds that lack only warps which have exited, or of which nothing more was traced.
static bool end_full_rounds(Replay *replay) {
    uint32_t busy = 0, silent = 0;
    FOR_EACH_WARP (warp, replay) {
        if (replay_warp_is_done(warp)) continue;
        *(warp->at_barrier || queue_head(&warp->queue) ? &busy : &silent) |= 1U << warp->clocks.index;
    }
    for (uint32_t id = 0; id < replay->rounds.count; id++) {
        uint32_t arrived = replay->rounds.items[id].arrivals.warps;
        if (!arrived || busy & ~arrived) continue;
        replay->shadow.missed |= silent & ~arrived;
        end_round(replay, id);
        return true;
    }
    return false;
}

static Outcome await_cluster(Replay *replay, ReplayWarp *warp, uint32_t lanes) {
    const Round *round = replay->rounds.count > CLUSTER_BARRIER ? &replay->rounds.items[CLUSTER_BARRIER] : NULL;
    if (!round || !round->last_clock || round->arrivals.warps >> warp->clocks.index & 1) return OUTCOME_BLOCKED;
    return clocks_acquire(&warp->clocks, lanes, round->last_clock) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
}

static bool try_event(Replay *replay, ReplayWarp *warp, Event *event) {
    Outcome outcome = OUTCOME_DONE;
    if (event->kind == EVENT_BLIND_WARP_SYNC)
        replay->shadow.blind_until[warp->clocks.index] = warp->clocks.time++;
    else if (event->kind == EVENT_OPAQUE_WAIT)
        replay->failed |= !clocks_doubt(&warp->clocks, event->doubts);
    else if (event->kind == EVENT_CLUSTER_WAIT)
        outcome = await_cluster(replay, warp, event->mask);
    else
        outcome = mbarriers_apply(&replay->mbarriers, &replay->shadow, &warp->clocks, event);
    replay->failed |= outcome == OUTCOME_NO_MEMORY;
    if (outcome == OUTCOME_DONE) queue_pop(&warp->queue);
    return outcome == OUTCOME_DONE;
}

// Waits go first. So a phase that ends in this step is seen only in the next, after the copies that belong to it.
static bool step(Replay *replay) {
    uint32_t waiting = 0;
    bool has_moved = false;
    FOR_EACH_WARP (warp, replay) {
        Event *event = stop_of(replay, warp);
        if (!event || event->kind != EVENT_MBARRIER_WAIT) continue;
        waiting |= 1U << warp->clocks.index;
        has_moved |= try_event(replay, warp, event);
    }
    FOR_EACH_WARP (warp, replay) // one that a round sets free in this step must first run alone
        waiting |= (uint32_t)warp->has_arrived << warp->clocks.index;
    FOR_EACH_WARP (warp, replay) {
        if (waiting >> warp->clocks.index & 1) continue;
        Event *event = stop_of(replay, warp);
        has_moved |= event ? try_event(replay, warp, event) : warp->at_barrier && arrive(replay, warp);
    }
    return has_moved || end_full_rounds(replay);
}

// No warp can go on by the rules, so the trace lacks what let one go on. False if none has anything left to do.
static bool force(Replay *replay) {
    FOR_EACH_WARP (warp, replay) {
        const Event *event = stop_of(replay, warp);
        if (!event) continue;
        if (event->kind == EVENT_MBARRIER_WAIT || event->kind == EVENT_CLUSTER_WAIT)
            replay->failed |= !clocks_doubt(&warp->clocks, DOUBT_UNPAIRED);
        if (event->kind == EVENT_COPY_ARRIVE) replay->vague |= DOUBT_COPY_WAITS;
        queue_pop(&warp->queue);
        return true;
    }
    FOR_EACH_WARP (warp, replay) {
        if (!warp->at_barrier || !queue_head(&warp->queue)) continue;
        replay->guessed |= DOUBT_UNPAIRED;
        replay->rounds.items[warp->barrier.id].clock->doubts |= DOUBT_UNPAIRED;
        end_round(replay, warp->barrier.id);
        return true;
    }
    return false;
}

static bool all_wait_with_events(const Replay *replay) {
    FOR_EACH_WARP (warp, replay)
        if (warp->at_barrier && !queue_head(&warp->queue)) return false;
    return true;
}

static void run_together(Replay *replay) {
    while (!replay->failed) {
        bool are_stopped = true;
        FOR_EACH_WARP (warp, replay)
            are_stopped &= run_alone(replay, warp);
        if (!are_stopped || replay->failed) return;
        if (step(replay)) continue;
        // Which warp is forced must not depend on whose records have come so far.
        if (!(replay->is_ending || all_wait_with_events(replay)) || !force(replay)) return;
    }
}

void replay_advance(Replay *replay, ReplayWarp *warp) {
    if (replay->has_started && run_alone(replay, warp)) run_together(replay);
}

void replay_end(Replay *replay) {
    replay->is_ending = true;
    if (replay->has_started) run_together(replay);
}

void replay_free(Replay *replay) {
    for (size_t i = 0; i < replay->warps.count; i++) {
        ARRAY_FREE(replay->warps.items[i].queue.words);
        clocks_adopt(&replay->warps.items[i].clocks, ALL_LANES, NULL);
    }
    for (size_t id = 0; id < replay->rounds.count; id++) {
        clock_drop(replay->rounds.items[id].clock);
        clock_drop(replay->rounds.items[id].last_clock);
    }
    ARRAY_FREE(replay->warps);
    ARRAY_FREE(replay->rounds);
    mbarriers_free(&replay->mbarriers);
    shadow_free(&replay->shadow);
}
