#include "analysis/instr/race/flags.h"

enum { MOST_FLAGS = 128 };

static Flag *find(const Flags *flags, const Event *event, unsigned lane) {
    uint32_t index = map_get(&flags->index, event_address(event, lane));
    return index == NONE ? NULL : &flags->all.items[index];
}

static uint32_t lanes_with_address_of(const Event *event, unsigned first) {
    uint32_t lanes = 0;
    FOR_EACH_LANE (lane, event->mask)
        lanes |= (uint32_t)(event->rows[0][lane] == event->rows[0][first]) << lane;
    return lanes;
}

static bool add(Flags *flags, uint64_t address, size_t warps) {
    Clock *clock = clock_new(warps);
    if (clock && ARRAY_ADD(flags->all, (Flag){address, clock}))
        return map_put(&flags->index, address, (uint32_t)flags->all.count - 1);
    clock_drop(clock);
    return false;
}

bool flags_release(Flags *flags, const WarpClocks *warp, const Event *event, uint32_t fence_time) {
    for (uint32_t rest = event->mask, lanes; rest; rest &= ~lanes) {
        unsigned first = first_lane(rest);
        lanes = lanes_with_address_of(event, first);
        if (!find(flags, event, first)) {
            flags->is_full |= flags->all.count == MOST_FLAGS;
            if (flags->is_full) continue;
            if (!add(flags, event_address(event, first), warp->of[0]->size)) return false;
        }
        Flag *flag = find(flags, event, first);
        clocks_tell(warp, lanes, fence_time, flag->clock);
        if (flag->last[warp->index] != fence_time) flag->before_last[warp->index] = flag->last[warp->index];
        flag->last[warp->index] = fence_time;
    }
    return true;
}

static bool is_news(const uint32_t times[MOST_WARPS], const WarpClocks *warp, unsigned lane) {
    for (uint32_t other = 0; other < warp->of[lane]->size; other++)
        if (other != warp->index && times[other] && times[other] > clock_latest(warp->of[lane], other)) return true;
    return false;
}

bool flags_have_news(const Flags *flags, const WarpClocks *warp, const Event *event) {
    for (uint32_t rest = event->mask; rest; rest &= ~lanes_with_address_of(event, first_lane(rest))) {
        const Flag *flag = find(flags, event, first_lane(rest));
        if (flag && is_news(flag->last, warp, first_lane(rest))) return true;
    }
    return false;
}

bool flags_acquire(Flags *flags, WarpClocks *warp, const Event *event) {
    for (uint32_t rest = event->mask, lanes; rest; rest &= ~lanes) {
        lanes = lanes_with_address_of(event, first_lane(rest));
        const Flag *flag = find(flags, event, first_lane(rest));
        if (!flag && flags->is_full && !clocks_doubt(warp, lanes, DOUBT_FLAGS)) return false;
        if (!flag) continue;
        flags->is_ambiguous |= is_news(flag->before_last, warp, first_lane(rest));
        if (!clocks_acquire(warp, lanes, flag->clock)) return false;
    }
    return true;
}

void flags_free(Flags *flags) {
    for (size_t i = 0; i < flags->all.count; i++)
        clock_drop(flags->all.items[i].clock);
    ARRAY_FREE(flags->all);
    map_free(&flags->index);
}
