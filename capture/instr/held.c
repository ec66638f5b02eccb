#include "held.h"

#define RELEASED (NONE - 1)

bool held_keep(Held *held, const Arrival *first) {
    uint64_t key = key_pair(first->site->hold, first->head.warp);
    uint32_t index = map_get(&held->places, key);
    if (index >= RELEASED) {
        index = held->unused.count ? held->unused.items[--held->unused.count] : (uint32_t)held->lanes.count;
        if (!ARRAY_EXTEND(held->lanes, (size_t)index + 1) || !map_put(&held->places, key, index)) return false;
    }
    HeldLanes *lanes = &held->lanes.items[index];
    lanes->mask |= first->head.mask;
    for (uint32_t lane = 0; first->site->mode == MODE_VALUES && lane < WARP_LANES; lane++)
        if (first->head.mask >> lane & 1) lanes->addresses[lane] = first->addresses[lane];
    return true;
}

void held_join(Held *held, Arrival *second) {
    uint64_t key = key_pair(second->site->hold, second->head.warp);
    uint32_t index = map_get(&held->places, key);
    if (index >= RELEASED) {
        second->head.mask = 0;
        return;
    }
    HeldLanes *lanes = &held->lanes.items[index];
    second->head.mask &= lanes->mask;
    lanes->mask &= ~second->head.mask;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        held->addresses[lane] = second->head.mask >> lane & 1 ? lanes->addresses[lane] : 0;
    second->addresses = held->addresses;
    if (!lanes->mask && ARRAY_ADD(held->unused, index)) map_probe(&held->places, key)->value = RELEASED;
}

void held_free(Held *held) {
    map_free(&held->places);
    ARRAY_FREE(held->lanes);
    ARRAY_FREE(held->unused);
}
