#include "warp_watch.h"

enum { LONGEST_PERIOD = 1 << 16, LAPS_TO_BE_SURE = 3 };

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const Arrival *arrival) {
    uint64_t hash = mix(1, (uint64_t)arrival->head.site << 32 | arrival->head.mask);
    for (size_t at = 0; at < arrival->site->bytes - RING_UNIT; at += 8)
        hash = mix(hash, load64((const char *)arrival->payload + at));
    return hash;
}

static void begin_lap(WarpWatch *warp) {
    warp->last_lap = warp->lap;
    warp->period = warp->lap_length;
    warp->lap = warp->lap_length = 0;
}

void warp_watch_see(WarpWatch *warp, const Arrival *arrival) {
    const RingRecord *head = &arrival->head;
    const Sass *sass = &arrival->site->instruction->sass;
    if (!warp->records) memcpy(warp->cta, (uint32_t[]){head->cta_x, head->cta_y, head->cta_z}, sizeof warp->cta);
    warp->recent[warp->records++ % RECENT_SITES] = head->site;
    warp->lanes |= head->mask;
    warp->exited |= sass->is_exit ? head->mask : 0;
    // Lanes that leave do not free those that wait.
    if (!sass->is_exit) warp->is_at_barrier = waits_for_others(sass);
    warp->was_seen = true;

    uint64_t hash = hash_of(arrival);
    warp->lap = mix(warp->lap, hash);
    warp->lap_length++;
    if (hash == warp->anchor) {
        warp->repeats = warp->lap == warp->last_lap ? warp->repeats + 1 : 0;
        begin_lap(warp);
    } else if (warp->lap_length >= warp->period) {
        warp->repeats = 0;
    }
    warp->has_moved |= warp->repeats < LAPS_TO_BE_SURE;
    if (warp->repeats) {
        warp->tried = 0;
    } else if (++warp->tried > warp->patience) {
        // The odd bits keep the next anchor from falling on the same step of a loop again.
        warp->patience = MIN(warp->patience * 2, 2U * LONGEST_PERIOD) + (uint32_t)(mix(hash, warp->records) % 16);
        warp->anchor = hash;
        warp->tried = 0;
        begin_lap(warp);
    }
}

void warp_watch_judge(WarpWatch *warp, uint64_t now_ms) {
    if (warp->was_seen) warp->seen_ms = now_ms;
    if (warp->has_moved) warp->moved_ms = now_ms;
    if (warp->exited == warp->lanes)
        warp->status = WARP_FINISHED;
    else if (warp->is_at_barrier && !warp->was_seen)
        warp->status = WARP_BARRIER;
    else
        warp->status = !warp->has_moved && warp->repeats >= LAPS_TO_BE_SURE ? WARP_LOOPING : WARP_PROGRESSING;
    warp->was_seen = warp->has_moved = false;
}

uint32_t warp_watch_site(const WarpWatch *warp, uint32_t back) {
    return warp->recent[(warp->records - 1 - back) % RECENT_SITES];
}
