// For LD_PRELOAD. FAIL_AT=N makes allocation N fail, counting from 1, and FAIL_FROM=N all from there on. With neither,
// the number of allocations is printed at the end.
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names for what is replaced here
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static atomic_long allocations;
static long fail_at, fail_from;
static bool has_started;

static long number_in(const char *variable) {
    const char *digits = getenv(variable);
    return digits ? strtol(digits, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void) {
    fail_at = number_in("FAIL_AT");
    fail_from = number_in("FAIL_FROM");
    has_started = true;
}

__attribute__((destructor)) static void finish(void) {
    if (!fail_at && !fail_from) fprintf(stderr, "allocations: %ld\n", atomic_load(&allocations));
}

static bool fails(void) {
    long number = has_started ? atomic_fetch_add(&allocations, 1) + 1 : -1;
    if (number != fail_at && (!fail_from || number < fail_from)) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : __libc_memalign(alignment, size);
}
