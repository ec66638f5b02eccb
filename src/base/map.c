#include "base/map.h"

bool map_reserve(Map *map, size_t count) {
    if (count * 2 <= map->capacity) return true;
    size_t capacity = 16;
    while (capacity < count * 2)
        capacity *= 2;
    Map grown = {.count = map->count};
    if (!array_grow(&grown.entries, &grown.capacity, capacity, sizeof(MapEntry))) return false;
    memset(grown.entries, 0xff, capacity * sizeof(MapEntry));
    for (size_t at = 0; at < map->capacity; at++)
        if (map->entries[at].value != NONE) *map_probe(&grown, map->entries[at].key) = map->entries[at];
    map_free(map);
    *map = grown;
    return true;
}

bool map_put(Map *map, uint64_t key, uint32_t value) {
    if (!map_reserve(map, map->count + 1)) return false;
    MapEntry *entry = map_probe(map, key);
    map->count += entry->value == NONE;
    *entry = (MapEntry){key, value};
    return true;
}

void map_free(Map *map) {
    pages_free(map->entries, map->capacity * sizeof(MapEntry));
    *map = (Map){0};
}
