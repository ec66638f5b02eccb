// Growing arrays, in the memory of pages.h.
#pragma once

#include "base/pages.h"

#define ARRAY(Type)                                                                                                    \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

// NOLINTBEGIN(bugprone-sizeof-expression): items may be pointers
// True if there is now room for `wanted` items. `items` is then never NULL.
#define ARRAY_RESERVE(array, wanted)                                                                                   \
    (LIKELY((wanted) <= (array).capacity && (array).items) ||                                                          \
     (array_grow(&(array).items, &(array).capacity, (wanted), sizeof *(array).items) && (array).items))
// A new last item for the caller to fill, or NULL.
#define ARRAY_PUSH(array) (ARRAY_RESERVE(array, (array).count + 1) ? &(array).items[(array).count++] : NULL)
// True if the value was added.
#define ARRAY_ADD(array, ...)                                                                                          \
    (ARRAY_RESERVE(array, (array).count + 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))
// True if the array now has at least `wanted` items. New ones are zero.
#define ARRAY_EXTEND(array, wanted)                                                                                    \
    (LIKELY((wanted) <= (array).count && (array).items) ||                                                             \
     (array_extend(&(array).items, &(array).count, &(array).capacity, (wanted), sizeof *(array).items) &&              \
      (array).items))
// True if the array now has `wanted` items, for the caller to fill.
#define ARRAY_RESIZE(array, wanted) (ARRAY_RESERVE(array, wanted) && ((array).count = (wanted), true))
// An array without capacity only borrows its items.
#define ARRAY_FREE(array)                                                                                              \
    ((array).capacity ? pages_free((array).items, (array).capacity * sizeof *(array).items) : (void)0,                 \
     (void)memset(&(array), 0, sizeof(array)))
#define ARRAY_SORT(array, compare) sort_items((array).items, (array).count, sizeof *(array).items, compare)
// NOLINTEND(bugprone-sizeof-expression)

typedef ARRAY(uint32_t) Indexes;

// `items` is the address of the array's pointer.
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) MUST_CHECK;
bool array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size) MUST_CHECK;
// Zeroed, for free(), and starting on a cache line. `item_size` is a multiple of 64.
void *calloc_aligned(size_t count, size_t item_size);
// qsort, which also takes an array that was never allocated.
void sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
