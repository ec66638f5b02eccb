#include "base/array.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FIRST_CAPACITY = 8, CACHE_LINE = 64 };

static size_t whole_pages(size_t bytes) {
    return (bytes + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
}

// The kernel uses huge pages only for aligned ranges, and mmap does not align.
static char *map_aligned(size_t bytes) {
    char *wide = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    size_t before = whole_pages((uintptr_t)wide) - (uintptr_t)wide;
    if (before) munmap(wide, before);
    munmap(wide + before + bytes, HUGE_PAGE - before);
    madvise(wide + before, bytes, MADV_HUGEPAGE);
    return wide + before;
}

static void *pages_grow(void *old, size_t old_bytes, size_t bytes) {
    if (bytes < HUGE_PAGE) return realloc(old, bytes);
    size_t mapped = whole_pages(bytes);
    char *grown = map_aligned(mapped);
    if (!grown) return NULL;
    if (old_bytes < HUGE_PAGE) {
        if (old_bytes) memcpy(grown, old, old_bytes);
        free(old);
    } else if (mremap(old, whole_pages(old_bytes), mapped, MREMAP_MAYMOVE | MREMAP_FIXED, grown) == MAP_FAILED) {
        munmap(grown, mapped);
        return NULL;
    }
    return grown;
}

void pages_free(void *memory, size_t bytes) {
    if (bytes < HUGE_PAGE)
        free(memory);
    else
        munmap(memory, whole_pages(bytes));
}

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
