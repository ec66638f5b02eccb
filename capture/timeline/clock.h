// CLOCK_MONOTONIC for one thread, at half the cost: between readings it counts on by the processor's ticks.
#pragma once

#include "record/session.h"

// Begins zeroed.
typedef struct ThreadClock {
    uint64_t ticks, trusted_ticks; // at the last reading, and for how many more they may be counted on
    int64_t time, latest;
    uint64_t tick_length; // in 2^-32 ns
    uint64_t earlier_ticks;
    int64_t earlier_time;
} ThreadClock;

// Before any clock is read.
void clock_prepare(void);
// The Python module calls it too.
__attribute__((visibility("default"))) int64_t warpsight_clock_read(ThreadClock *clock);

ALWAYS_INLINE uint64_t clock_ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

// It never goes back.
ALWAYS_INLINE int64_t clock_now(ThreadClock *clock) {
    uint64_t passed = LIKELY(clock->trusted_ticks) ? clock_ticks() - clock->ticks : 0;
    int64_t time = LIKELY(passed < clock->trusted_ticks) ? clock->time + (int64_t)(passed * clock->tick_length >> 32)
                                                         : warpsight_clock_read(clock);
    return clock->latest = MAX(clock->latest, time);
}
