#include "timeline/replay.h"

#include "base/map.h"

#include <search.h>
#include <stdlib.h>

enum { LAYERS = 8 };

typedef struct Player {
    const Timeline *timeline;
    ReplayStep *steps;
    Map last_at[ADDRESS_NAME + 1]; // the latest block at each address, by kind of address
    void *extents[LAYERS];         // search trees of the live blocks; one that overlaps another goes in a later tree
} Player;

static uint64_t address_key(const Allocation *event) {
    return event->address_kind == ADDRESS_NAME ? event->address_name : event->address;
}

static uint64_t last_byte(const Allocation *block) {
    uint64_t more = (uint64_t)MAX(block->bytes, 1) - 1;
    return block->address > UINT64_MAX - more ? UINT64_MAX : block->address + more;
}

// Blocks that overlap compare equal.
static int by_extent(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    return last_byte(a) < b->address ? -1 : a->address > last_byte(b);
}

static void end_block(Player *player, uint32_t block, uint32_t by) {
    const Allocation *event = step_event(player->timeline, &player->steps[block]);
    for (void **layer = player->extents; layer < player->extents + LAYERS; layer++) {
        const Allocation *const *found = tfind(event, layer, by_extent);
        if (found && *found == event) tdelete(event, layer, by_extent);
    }
    player->steps[block].partner = by;
}

static bool play_alloc(Player *player, uint32_t index, const Allocation *event) {
    Map *last_at = &player->last_at[event->address_kind];
    ReplayStep *step = &player->steps[index];
    uint32_t before = map_get(last_at, address_key(event));
    if (before != NONE && player->steps[before].partner == NONE) {
        step->fault = FAULT_OVERLAP;
        step->displaced = player->steps[before].bytes;
        end_block(player, before, index);
    }
    void **home = NULL;
    for (size_t i = LAYERS; event->address_kind == ADDRESS_NUMBER && event->bytes && i--;) {
        if (tfind(event, &player->extents[i], by_extent))
            step->fault = FAULT_OVERLAP;
        else
            home = &player->extents[i];
    }
    return (!home || tsearch(event, home, by_extent)) && map_put(last_at, address_key(event), index);
}

static void play_free(Player *player, uint32_t index, const Allocation *event) {
    ReplayStep *step = &player->steps[index];
    uint32_t block = map_get(&player->last_at[event->address_kind], address_key(event));
    if (block == NONE || player->steps[block].partner != NONE) {
        step->fault = block == NONE ? FAULT_UNKNOWN_FREE : FAULT_DOUBLE_FREE;
        return;
    }
    end_block(player, block, index);
    step->partner = block;
    int64_t size = step_event(player->timeline, &player->steps[block])->bytes;
    if (event->bytes < 0) step->bytes = MAX(size, 0);
    if (event->bytes >= 0 && size >= 0 && event->bytes != size) step->fault = FAULT_WRONG_SIZE;
}

static void keep_nothing(void *block) {
    (void)block;
}

static bool pair_up(const Timeline *timeline, ReplayStep *steps, PoolReplay *pool) {
    Player player = {timeline, steps};
    bool ok = true;
    for (uint32_t i = (uint32_t)pool->first; ok && i < pool->end; i++) {
        const Allocation *event = step_event(timeline, &steps[i]);
        if (!is_block(event) && event->action != MEMORY_FREE) continue;
        pool->has_addresses |= event->address_kind != ADDRESS_NONE;
        if (!event->address_kind)
            steps[i].fault = FAULT_NO_ADDRESS;
        else if (is_block(event))
            ok = play_alloc(&player, i, event);
        else
            play_free(&player, i, event);
    }
    for (size_t i = 0; i < LAYERS; i++)
        tdestroy(player.extents[i], keep_nothing);
    map_free(&player.last_at[ADDRESS_NUMBER]);
    map_free(&player.last_at[ADDRESS_NAME]);
    return ok;
}

// Sums of nonsense stay within range, so that their differences do too.
static int64_t moved(int64_t level, int64_t by) {
    const int64_t most = INT64_C(1) << 61;
    return MAX(MIN(level + MAX(MIN(by, most), -most), most), -most);
}

static int64_t change_of(const Allocation *event, const ReplayStep *step) {
    return event->action == MEMORY_ALLOC ? step->bytes : event->action == MEMORY_FREE ? -step->bytes : 0;
}

// Unlike the plain running sum, the level follows the blocks: none is freed twice, or with another size.
static int64_t level_change(const Allocation *event, const ReplayStep *steps, const ReplayStep *step) {
    if (step->fault == FAULT_DOUBLE_FREE) return 0;
    return step->fault == FAULT_WRONG_SIZE ? -steps[step->partner].bytes : change_of(event, step) - step->displaced;
}

// From the first total that the trace gives. Without totals, from the blocks that are known to be older.
static void find_start_level(const Timeline *timeline, const ReplayStep *steps, bool is_window, PoolReplay *pool) {
    int64_t net = 0;
    pool->has_levels = !is_window;
    for (const ReplayStep *step = steps + pool->first; step < steps + pool->end; step++) {
        const Allocation *event = step_event(timeline, step);
        net = moved(net, change_of(event, step));
        if (event->total_allocated >= 0) {
            pool->start_level = MAX(moved(-net, event->total_allocated), 0);
            pool->has_levels = true;
            return;
        }
        pool->has_levels |= event->action == MEMORY_HELD;
        if (event->action == MEMORY_HELD || step->fault == FAULT_UNKNOWN_FREE)
            pool->start_level = moved(pool->start_level, step->bytes);
    }
}

static void add_up(const Timeline *timeline, ReplayStep *steps, PoolReplay *pool) {
    int64_t level = pool->peak_level = pool->start_level;
    pool->peak_step = SIZE_MAX;
    pool->peak_reserved = -1;
    for (size_t i = pool->first; i < pool->end; i++) {
        const Allocation *event = step_event(timeline, &steps[i]);
        pool->has_faults |=
            steps[i].fault != FAULT_NONE && steps[i].fault != FAULT_UNKNOWN_FREE && steps[i].fault != FAULT_NO_ADDRESS;
        pool->allocs += event->action == MEMORY_ALLOC;
        pool->frees += event->action == MEMORY_FREE;
        pool->final_net = moved(pool->final_net, change_of(event, &steps[i]));
        pool->peak_net = MAX(pool->peak_net, pool->final_net);
        pool->peak_reserved = MAX(pool->peak_reserved, event->reserved);
        steps[i].level = level = event->total_allocated >= 0 ? moved(0, event->total_allocated)
                                                             : moved(level, level_change(event, steps, &steps[i]));
        if (level > pool->peak_level) pool->peak_step = i;
        pool->peak_level = MAX(pool->peak_level, level);
    }
}

bool order_allocations(const Timeline *timeline, KeyedArray *order) {
    int64_t time = NO_TIME + 1;
    for (uint32_t i = 0; i < timeline->allocations.count; i++) {
        const Allocation *event = &timeline->allocations.items[i];
        if (event->time != NO_TIME) time = event->time; // one without a time stays behind the one before it
        if (!ARRAY_ADD(*order, (Keyed){event->action == MEMORY_HELD ? NO_TIME : time, i})) return false;
    }
    return sort_keyed(order);
}

static void narrow(const Selection *selection, const Pool *about, ReplayStep *steps, PoolReplay *pool) {
    const Timeline *timeline = selection->timeline;
    size_t first = pool->first, end = selection_holds_device(selection, about->device) ? pool->end : first;
    while (first < end && !selection_holds(selection, about->process, step_event(timeline, &steps[first])->time))
        first++;
    while (first < end && !selection_holds(selection, about->process, step_event(timeline, &steps[end - 1])->time))
        end--;
    *pool = (PoolReplay){first,
                         end,
                         pool->origin,
                         .start_level = first > pool->first ? steps[first - 1].level : pool->start_level,
                         .has_levels = pool->has_levels,
                         .has_addresses = pool->has_addresses && first < end};
    add_up(timeline, steps, pool);
}

bool replay_allocations(const Selection *selection, Replay *replay) {
    const Timeline *timeline = selection->timeline;
    KeyedArray order = {0};
    bool ok = order_allocations(timeline, &order) && ARRAY_EXTEND(replay->pools, timeline->pools.count) &&
              ARRAY_EXTEND(replay->steps, order.count);
    for (size_t i = 0; ok && i < order.count; i++)
        order.items[i].key = timeline->allocations.items[order.items[i].index].pool;
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++) {
        PoolReplay *pool = &replay->pools.items[order.items[i].key];
        if (!pool->end) pool->first = pool->origin = i;
        pool->end = i + 1;
        replay->steps.items[i] =
            (ReplayStep){order.items[i].index, NONE, MAX(timeline->allocations.items[order.items[i].index].bytes, 0)};
    }
    ARRAY_FREE(order);
    for (size_t i = 0; ok && i < replay->pools.count; i++) {
        ok = pair_up(timeline, replay->steps.items, &replay->pools.items[i]);
        find_start_level(timeline, replay->steps.items, timeline->pools.items[i].is_window, &replay->pools.items[i]);
        add_up(timeline, replay->steps.items, &replay->pools.items[i]);
        if (!selection->is_whole)
            narrow(selection, &timeline->pools.items[i], replay->steps.items, &replay->pools.items[i]);
    }
    return ok;
}

void replay_free(Replay *replay) {
    ARRAY_FREE(replay->steps);
    ARRAY_FREE(replay->pools);
}
