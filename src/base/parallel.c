#include "base/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/pages.h"

static void *enter_thread(void *argument) {
    const Thread *thread = argument;
    pages_set_largest(thread->largest_array);
    thread->run(thread->context);
    return NULL;
}

bool thread_start(Thread *thread, void (*run)(void *context), void *context) {
    *thread = (Thread){.run = run, .context = context, .largest_array = pages_largest()};
    return !pthread_create(&thread->handle, NULL, enter_thread, thread);
}

void thread_join(Thread *thread) {
    pthread_join(thread->handle, NULL);
}

typedef struct Jobs {
    ParallelJob *job;
    void *context;
    size_t count;
    atomic_size_t next, workers;
    atomic_bool has_failed;
} Jobs;

static void take_jobs(void *context) {
    Jobs *jobs = context;
    size_t worker = jobs->workers++;
    for (size_t job; !jobs->has_failed && (job = jobs->next++) < jobs->count;)
        if (!jobs->job(jobs->context, job, worker)) jobs->has_failed = true;
}

// If the system refuses a thread, those that did start do the work.
bool parallel_for(size_t threads, size_t count, ParallelJob *job, void *context) {
    Jobs jobs = {job, context, count};
    size_t wanted = MIN(threads, count), started = 0;
    Thread *helpers = wanted > 1 ? calloc(wanted - 1, sizeof *helpers) : NULL;
    while (helpers && started + 1 < wanted && thread_start(&helpers[started], take_jobs, &jobs))
        started++;
    take_jobs(&jobs);
    while (started)
        thread_join(&helpers[--started]);
    free(helpers);
    return !jobs.has_failed;
}
