#include "base/array.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 8, CACHE_LINE = 64 };

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t room = MAX(MAX(wanted, *capacity * 2), (size_t)FIRST_CAPACITY), bytes;
    if (__builtin_mul_overflow(room, item_size, &bytes) || bytes > SIZE_MAX / 2) return false;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = pages_grow(memory, *capacity * item_size, bytes);
    if (!memory) return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = room;
    return true;
}

bool array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size) {
    if ((wanted > *capacity || !*capacity) && !array_grow(items, capacity, wanted, item_size)) return false;
    char *memory;
    memcpy(&memory, items, sizeof memory);
    memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return true;
}

void *calloc_aligned(size_t count, size_t item_size) {
    void *memory = aligned_alloc(CACHE_LINE, count * item_size);
    return memory ? memset(memory, 0, count * item_size) : NULL;
}

void sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *)) {
    if (count > 1) qsort(items, count, item_size, compare);
}
