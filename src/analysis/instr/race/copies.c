#include "analysis/instr/race/copies.h"

enum { WARPS_IN_GROUP = 4 };

uint32_t copies_add(Copies *copies, uint32_t warp, bool has_group, bool takes_ties, Tie own) {
    WarpCopies *own_copies = &copies->of[warp];
    Copy copy = {has_group ? own_copies->commits : NONE, NONE, takes_ties ? (uint32_t)own_copies->ties.count : NONE,
                 own};
    return ARRAY_ADD(own_copies->all, copy) ? (uint32_t)own_copies->all.count - 1 : NONE;
}

void copies_wait(Copies *copies, const WarpClocks *warp, uint32_t depth) {
    WarpCopies *own = &copies->of[warp->index];
    for (; own->first_pending < own->all.count; own->first_pending++) {
        Copy *copy = &own->all.items[own->first_pending];
        if (copy->group == NONE) continue;
        if (own->commits - copy->group <= depth) break;
        copy->done = warp->time;
    }
}

bool copies_tie(Copies *copies, uint32_t warp, Tie tie) {
    return ARRAY_ADD(copies->of[warp].ties, tie);
}

static bool has_ended(Tie tie, const Clock *clock) {
    return tie.mbarrier != NONE && clock->phases[tie.mbarrier] > tie.phase;
}

uint32_t copies_end(const Copies *copies, uint32_t warp, uint32_t index, const Clock *clock) {
    enum { MOST_TIES = 32 }; // more than a pipeline has stages
    const WarpCopies *own = &copies->of[warp];
    const Copy *copy = &own->all.items[index];
    for (size_t tie = copy->first_tie; tie < own->ties.count && tie - copy->first_tie < MOST_TIES; tie++)
        if (has_ended(own->ties.items[tie], clock)) return 0;
    if (copy->first_tie < own->ties.count && has_ended(own->ties.items[own->ties.count - 1], clock)) return 0;
    return has_ended(copy->own, clock) ? 0 : copy->done;
}

void copies_forget(Copies *copies, size_t warps) {
    for (WarpCopies *own = copies->of; own < copies->of + warps; own++)
        own->all.count = own->ties.count = own->first_pending = 0;
}

void copies_free(Copies *copies) {
    for (WarpCopies *own = copies->of; own < copies->of + MOST_WARPS; own++) {
        ARRAY_FREE(own->all);
        ARRAY_FREE(own->ties);
        ARRAY_FREE(own->products_done);
    }
}

bool products_wait(Copies *copies, const WarpClocks *warp, uint32_t depth) {
    WarpCopies *own = &copies->of[warp->index];
    while (own->products_done.count + depth < own->product_commits)
        if (!ARRAY_ADD(own->products_done, warp->time)) return false;
    return true;
}

static uint32_t product_end(const Copies *copies, uint32_t warp, uint32_t group) {
    return group < copies->of[warp].products_done.count ? copies->of[warp].products_done.items[group] : NONE;
}

bool products_are_over(const Copies *copies, uint32_t warp, uint32_t group, uint32_t viewer, const Clock *clock) {
    uint32_t first = warp - warp % WARPS_IN_GROUP;
    for (uint32_t member = first; member < MIN(first + WARPS_IN_GROUP, clock->size); member++) {
        uint32_t end = product_end(copies, member, group);
        if (end != NONE && (member == viewer || clock_latest(clock, member) >= end)) return true;
    }
    return false;
}

bool products_precede(const Copies *copies, uint32_t warp, uint32_t other, uint32_t time) {
    return warp / WARPS_IN_GROUP == other / WARPS_IN_GROUP &&
           product_end(copies, other, copies->of[warp].product_commits) <= time;
}
