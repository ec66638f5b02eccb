// Independent jobs on several threads. pipeline.h is for jobs whose order matters.
#pragma once

#include <pthread.h>

#include "base/common.h"

typedef struct Thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
    size_t largest_array;
} Thread;

// `thread` must not move until it is joined. False if the system refuses.
bool thread_start(Thread *thread, void (*run)(void *context), void *context);
void thread_join(Thread *thread);

// `worker` is below the number of threads, and no two jobs run with the same one at once.
typedef bool ParallelJob(void *context, size_t job, size_t worker);

// Does the jobs from 0 to `count`, on the caller's thread too. False if one was; the rest may then be left undone.
bool parallel_for(size_t threads, size_t count, ParallelJob *job, void *context) MUST_CHECK;

typedef struct Span {
    size_t first, end;
} Span;

// One of `shares` nearly equal stretches of `count` items.
static inline Span span_share(size_t count, size_t share, size_t shares) {
    return (Span){count / shares * share + MIN(share, count % shares),
                  count / shares * (share + 1) + MIN(share + 1, count % shares)};
}
