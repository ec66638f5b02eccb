#include "timeline/timeline.h"

bool timeline_init(Timeline *timeline) {
    *timeline = (Timeline){
        .rank = -1, .world_size = -1, .epoch = NO_TIME, .start = NO_TIME, .end = NO_TIME, .waiting_track = NONE};
    return symbols_id(&timeline->names, TEXT("")) == NO_NAME;
}

static void free_slices(Slices *slices) {
    ARRAY_FREE(slices->start);
    ARRAY_FREE(slices->duration);
    ARRAY_FREE(slices->correlation);
    ARRAY_FREE(slices->name);
    ARRAY_FREE(slices->category);
    ARRAY_FREE(slices->track);
    ARRAY_FREE(slices->record);
    ARRAY_FREE(slices->kind);
    ARRAY_FREE(slices->location);
    ARRAY_FREE(slices->other_args);
    ARRAY_FREE(slices->inputs);
    ARRAY_FREE(slices->external_id);
}

void timeline_free(Timeline *timeline) {
    symbols_free(&timeline->names);
    free_slices(&timeline->slices);
    ARRAY_FREE(timeline->processes);
    ARRAY_FREE(timeline->tracks);
    ARRAY_FREE(timeline->instants);
    ARRAY_FREE(timeline->counters);
    ARRAY_FREE(timeline->flows);
    ARRAY_FREE(timeline->async_spans);
    ARRAY_FREE(timeline->allocations);
    ARRAY_FREE(timeline->pools);
    ARRAY_FREE(timeline->sequences);
    ARRAY_FREE(timeline->details);
    ARRAY_FREE(timeline->waits);
    ARRAY_FREE(timeline->collectives);
    ARRAY_FREE(timeline->slice_ends);
    ARRAY_FREE(timeline->unclosed);
    ARRAY_FREE(timeline->gpu_uses);
    ARRAY_FREE(timeline->flaws);
    ARRAY_FREE(timeline->devices);
    map_free(&timeline->pool_index);
    ARRAY_FREE(timeline->activities);
    nesting_free(&timeline->nesting);
    map_free(&timeline->process_index);
    map_free(&timeline->track_index);
    map_free(&timeline->device_index);
}

bool timeline_reserve_slices(Timeline *timeline, size_t extra) {
    Slices *slices = &timeline->slices;
    size_t wanted = slices->count + extra;
    return wanted < NONE && ARRAY_RESERVE(slices->start, wanted) && ARRAY_RESERVE(slices->duration, wanted) &&
           ARRAY_RESERVE(slices->correlation, wanted) && ARRAY_RESERVE(slices->name, wanted) &&
           ARRAY_RESERVE(slices->category, wanted) && ARRAY_RESERVE(slices->track, wanted) &&
           ARRAY_RESERVE(slices->record, wanted) && ARRAY_RESERVE(slices->kind, wanted);
}

// Indexes the row that was just added, as the last of `count`.
static uint32_t index_last(Map *index, uint64_t key, size_t count) {
    return map_put(index, key, (uint32_t)count - 1) ? (uint32_t)count - 1 : NONE;
}

uint32_t timeline_process(Timeline *timeline, Text id) {
    uint32_t name = symbols_id(&timeline->names, id), found = map_get(&timeline->process_index, name);
    if (name == NONE || found != NONE) return found;
    if (!ARRAY_ADD(timeline->processes, (Process){.id = name})) return NONE;
    return index_last(&timeline->process_index, name, timeline->processes.count);
}

uint32_t timeline_track(Timeline *timeline, Text process_id, Text id) {
    uint32_t process = timeline_process(timeline, process_id), name = symbols_id(&timeline->names, id);
    uint32_t found = map_get(&timeline->track_index, key_pair(process, name));
    if (process == NONE || name == NONE || found != NONE) return found;
    if (!ARRAY_ADD(timeline->tracks, (Track){.process = process, .id = name})) return NONE;
    return index_last(&timeline->track_index, key_pair(process, name), timeline->tracks.count);
}

uint32_t timeline_device(Timeline *timeline, uint32_t process, int32_t id) {
    uint64_t key = key_pair(process, (uint32_t)id);
    uint32_t found = map_get(&timeline->device_index, key);
    if (found != NONE) return found;
    if (!ARRAY_ADD(timeline->devices, (Device){.process = process, .id = id})) return NONE;
    return index_last(&timeline->device_index, key, timeline->devices.count);
}

// Pools of one process and device differ in kind, and are chained by trying the next key.
uint32_t timeline_pool(Timeline *timeline, Pool pool) {
    for (uint64_t key = key_pair(pool.process, (uint32_t)pool.device);; key += BIT(61) + 1) {
        uint32_t found = map_get(&timeline->pool_index, key);
        if (found == NONE)
            return ARRAY_ADD(timeline->pools, pool) ? index_last(&timeline->pool_index, key, timeline->pools.count)
                                                    : NONE;
        const Pool *known = &timeline->pools.items[found];
        if (known->process == pool.process && known->device == pool.device && known->kind == pool.kind &&
            known->is_window == pool.is_window)
            return found;
    }
}

bool timeline_note_flaw(Timeline *timeline, const char *code, const char *words, uint32_t record) {
    for (size_t i = 0; i < timeline->flaws.count; i++) {
        if (timeline->flaws.items[i].words != words) continue;
        timeline->flaws.items[i].count++;
        return true;
    }
    return ARRAY_ADD(timeline->flaws, (Flaw){code, words, 1, record});
}

bool timeline_order_allocations(const Timeline *timeline, KeyedArray *order) {
    int64_t time = NO_TIME + 1;
    for (uint32_t i = 0; i < timeline->allocations.count; i++) {
        const Allocation *event = &timeline->allocations.items[i];
        if (event->time != NO_TIME) time = event->time; // one without a time stays behind the one before it
        if (!ARRAY_ADD(*order, (Keyed){event->action == MEMORY_HELD ? NO_TIME : time, i})) return false;
    }
    return sort_keyed(order);
}
