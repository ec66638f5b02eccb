// A hash map from 64-bit keys to 32-bit indexes.
#pragma once

#include "base/array.h"

typedef struct __attribute__((packed, aligned(4))) MapEntry {
    uint64_t key;
    uint32_t value; // NONE: the entry is free
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    size_t count, capacity;
} Map;

static inline uint64_t key_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static inline uint64_t map_mix(uint64_t bits) {
    return (bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

// Ids often come in runs. Neighbours stay neighbours, so that they seldom collide or miss the cache; a collision then
// leaves the run in one long stride.
static inline MapEntry *map_probe(const Map *map, uint64_t key) {
    for (uint64_t at = key + map_mix(key >> 10);; at += map_mix(key) | 1) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (LIKELY(entry->key == key || entry->value == NONE)) return entry;
    }
}

// The value of `key`, or NONE.
static inline uint32_t map_get(const Map *map, uint64_t key) {
    return map->capacity ? map_probe(map, key)->value : NONE;
}

bool map_reserve(Map *map, size_t count) MUST_CHECK;
// `value` must not be NONE.
bool map_put(Map *map, uint64_t key, uint32_t value) MUST_CHECK;
void map_free(Map *map);
