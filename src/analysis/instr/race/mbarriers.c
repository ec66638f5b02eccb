#include "analysis/instr/race/mbarriers.h"

#include "instr/memory_use.h"

uint32_t mbarriers_find(const Mbarriers *mbarriers, uint32_t address) {
    for (uint32_t index = 0; index < mbarriers->all.count; index++)
        if (!((mbarriers->all.items[index].address ^ address) % SHARED_WINDOW)) return index;
    return NONE;
}

static Phase *phase_at(Mbarrier *mbarrier, uint32_t number) {
    return &mbarrier->phases[number % KEPT_PHASES];
}

// Takes over `clock`.
static bool begin_phase(Mbarrier *mbarrier, Clock *clock) {
    Phase *phase = phase_at(mbarrier, mbarrier->current);
    clock_drop(phase->clock);
    *phase = (Phase){clock};
    mbarrier->expected -= MIN(mbarrier->dropped, mbarrier->expected);
    mbarrier->arrived = mbarrier->dropped = 0;
    return clock != NULL;
}

static Outcome set_up(Mbarriers *mbarriers, const WarpClocks *warp, uint32_t address, uint32_t count) {
    uint32_t index = mbarriers_find(mbarriers, address);
    if (index == NONE) {
        index = (uint32_t)mbarriers->all.count;
        if (index == MOST_MBARRIERS) return OUTCOME_DONE; // its waits will not pair
        if (!ARRAY_EXTEND(mbarriers->all, index + 1U)) return OUTCOME_NO_MEMORY;
    }
    Mbarrier *mbarrier = &mbarriers->all.items[index];
    mbarrier->address = address;
    mbarrier->expected = count;
    mbarrier->dropped = 0;
    mbarrier->first = mbarrier->current;
    return begin_phase(mbarrier, clock_new(warp->of[0]->size)) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
}

// With `releases` false, the lanes only count.
static Outcome arrive(Mbarriers *mbarriers, uint32_t index, WarpClocks *warp, uint32_t lanes, uint32_t each,
                      bool releases) {
    Mbarrier *mbarrier = &mbarriers->all.items[index];
    while (lanes && each) {
        Phase *phase = phase_at(mbarrier, mbarrier->current);
        if (mbarrier->current > mbarrier->first && clocks_phases(warp, index) < mbarrier->current)
            mbarrier->is_ambiguous |= !clocks_follow(warp, &phase_at(mbarrier, mbarrier->current - 1)->arrivals);
        uint32_t taken = 0;
        for (; lanes && (!taken || mbarrier->arrived < mbarrier->expected); lanes &= lanes - 1) {
            taken |= lanes & -lanes;
            mbarrier->arrived += each;
        }
        phase->arrivals.warps |= 1U << warp->index;
        phase->arrivals.times[warp->index] = warp->time;
        clocks_release(warp, releases ? taken : 0, phase->clock);
        if (mbarrier->arrived < mbarrier->expected) break;
        mbarrier->is_ambiguous |= lanes || mbarrier->arrived > mbarrier->expected;
        phase->clock->phases[index] = ++mbarrier->current;
        if (!begin_phase(mbarrier, clock_copy(phase->clock))) return OUTCOME_NO_MEMORY;
    }
    return OUTCOME_DONE;
}

// The fewest phases that can have ended by now, as far as this warp can tell.
static uint32_t phases_behind(Mbarrier *mbarrier, uint32_t index, const WarpClocks *warp) {
    uint32_t known = MAX(clocks_phases(warp, index), mbarrier->first);
    for (uint32_t ended = mbarrier->current; ended > known && mbarrier->current - ended < KEPT_PHASES - 1; ended--) {
        const Arrivals *arrivals = &phase_at(mbarrier, ended - 1)->arrivals;
        if (clocks_follow(warp, arrivals)) return ended;
    }
    return known;
}

// A wait succeeds while the parity of the current phase is not the one that it names.
static Outcome wait(Mbarriers *mbarriers, uint32_t index, WarpClocks *warp, uint32_t lanes, uint32_t parity) {
    Mbarrier *mbarrier = &mbarriers->all.items[index];
    mbarrier->is_awaited = true;
    uint32_t ended = phases_behind(mbarrier, index, warp);
    ended += (ended - mbarrier->first) % 2 == parity % 2;
    if (ended == mbarrier->first) return OUTCOME_DONE;
    if (ended > mbarrier->current || mbarrier->current - ended >= KEPT_PHASES - 1) return OUTCOME_BLOCKED;
    if (ended == mbarrier->current && mbarriers->defers_waits) return OUTCOME_BLOCKED;
    mbarrier->awaited = MAX(mbarrier->awaited, ended);
    return clocks_acquire(warp, lanes, phase_at(mbarrier, ended - 1)->clock) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
}

static Outcome apply(Mbarriers *mbarriers, Copies *copies, WarpClocks *warp, const Event *event, uint32_t lanes) {
    uint32_t address = event->rows[0][first_lane(lanes)], operand = event->rows[1][first_lane(lanes)];
    if (event->kind == EVENT_MBARRIER_INIT) return set_up(mbarriers, warp, address, operand);
    uint32_t index = mbarriers_find(mbarriers, address);
    if (index == NONE) return OUTCOME_BLOCKED;
    Mbarrier *mbarrier = &mbarriers->all.items[index];
    if (event->kind == EVENT_MBARRIER_WAIT) return wait(mbarriers, index, warp, lanes, operand);
    if (mbarrier->address != address) return OUTCOME_DONE; // it is another block's
    if (event->kind != EVENT_MBARRIER_ARRIVE && !copies_tie(copies, warp->index, (Tie){index, mbarrier->current}))
        return OUTCOME_NO_MEMORY;
    if (event->kind == EVENT_MBARRIER_ARRIVE && event->drops) mbarrier->dropped += lane_count(lanes) * operand;
    return arrive(mbarriers, index, warp, lanes, operand, event->kind != EVENT_COPY_ARRIVE);
}

Outcome mbarriers_apply(Mbarriers *mbarriers, Copies *copies, WarpClocks *warp, Event *event) {
    while (event->mask) {
        unsigned first = first_lane(event->mask);
        uint32_t lanes = 0;
        FOR_EACH_LANE (lane, event->mask)
            lanes |= (uint32_t)(event->rows[0][lane] == event->rows[0][first] &&
                                event->rows[1][lane] == event->rows[1][first])
                     << lane;
        Outcome outcome = apply(mbarriers, copies, warp, event, lanes);
        if (outcome != OUTCOME_DONE) return outcome;
        event->mask &= ~lanes;
    }
    return OUTCOME_DONE;
}

uint32_t mbarriers_place_copy(Mbarriers *mbarriers, uint32_t index, const WarpClocks *warp) {
    Mbarrier *mbarrier = &mbarriers->all.items[index];
    uint32_t phase = MAX(clocks_phases(warp, index), mbarrier->first);
    for (uint32_t later = mbarrier->current; later > phase && mbarrier->current - later < KEPT_PHASES; later--)
        if (phase_at(mbarrier, later)->arrivals.warps >> warp->index & 1) phase = later;
    if (mbarrier->awaited <= phase) return phase;
    // Only the count of expected bytes could say that the wait came after this copy.
    mbarriers->is_ambiguous = true;
    return NONE;
}

bool mbarriers_are_ambiguous(const Mbarriers *mbarriers) {
    for (size_t i = 0; i < mbarriers->all.count; i++)
        if (mbarriers->all.items[i].is_ambiguous && mbarriers->all.items[i].is_awaited) return true;
    return mbarriers->is_ambiguous;
}

void mbarriers_free(Mbarriers *mbarriers) {
    for (size_t i = 0; i < mbarriers->all.count; i++)
        for (size_t phase = 0; phase < KEPT_PHASES; phase++)
            clock_drop(mbarriers->all.items[i].phases[phase].clock);
    ARRAY_FREE(mbarriers->all);
}
