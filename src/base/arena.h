// Many small allocations that never move and are freed together.
#pragma once

#include "base/text.h"

typedef struct Arena {
    struct ArenaPage *page;
    size_t used, size;
} Arena;

// Zeroed, and followed by at least PADDING readable bytes. NULL if memory is short.
void *arena_alloc(Arena *arena, size_t bytes);
// A copy with a NUL after it. Its `data` is NULL if memory is short.
Text arena_copy(Arena *arena, Text text);
// Moves all that `from` owns into `into`.
void arena_adopt(Arena *into, Arena *from);
void arena_free(Arena *arena);
