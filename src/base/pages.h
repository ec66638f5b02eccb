// The memory of arrays. Large ones live in huge pages and grow without copying. One that would take too much of what
// the process may use lives in a nameless temporary file instead, which the kernel writes out and drops as it needs.
#pragma once

#include "base/common.h"

// NULL if there is no room, and then `old` stays as it was.
void *pages_grow(void *old, size_t old_bytes, size_t bytes);
void pages_free(void *memory, size_t bytes);

// The largest array that this thread keeps in memory; 0: a share of what the process may use. Threads of thread_start
// inherit it. Whoever sets it puts the old value back.
size_t pages_largest(void);
void pages_set_largest(size_t bytes);

// For jobs that are to take the same memory however large their input is.
enum { LARGEST_BOUNDED_ARRAY = 8 << 20 };

// Where scratch files go.
const char *temporary_folder(void);
