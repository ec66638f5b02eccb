#include "base/arena.h"

#include <stdlib.h>

#include "base/buffer.h"

enum { FIRST_PAGE = 4 << 10, LARGEST_PAGE = 1 << 20, ALIGNMENT = 8 };

typedef struct ArenaPage {
    struct ArenaPage *previous;
    char bytes[];
} ArenaPage;

void *arena_alloc(Arena *arena, size_t bytes) {
    if (bytes > SIZE_MAX / 2) return NULL;
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->page || bytes > arena->size - arena->used) {
        size_t usual = MIN(arena->size * 2 + FIRST_PAGE, (size_t)LARGEST_PAGE), size = MAX(bytes, usual);
        ArenaPage *page = calloc(1, sizeof *page + size + PADDING);
        if (!page) return NULL;
        page->previous = arena->page;
        *arena = (Arena){page, 0, size};
    }
    arena->used += bytes;
    return arena->page->bytes + arena->used - bytes;
}

Text arena_copy(Arena *arena, Text text) {
    char *copy = arena_alloc(arena, text.length + 1);
    if (!copy) return (Text){0};
    if (text.length) memcpy(copy, text.data, text.length);
    return (Text){copy, text.length};
}

void arena_adopt(Arena *into, Arena *from) {
    if (!from->page) return;
    ArenaPage *oldest = from->page;
    while (oldest->previous)
        oldest = oldest->previous;
    oldest->previous = into->page;
    *into = *from;
    *from = (Arena){0};
}

void arena_free(Arena *arena) {
    for (ArenaPage *page = arena->page, *previous; page; page = previous) {
        previous = page->previous;
        free(page);
    }
    *arena = (Arena){0};
}
