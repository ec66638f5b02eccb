#include "base/pipeline.h"

#include <sched.h>
#include <stdlib.h>

#include "base/parallel.h"

// Past the default, consuming in order is the bottleneck and more threads only cost memory.
enum { MOST_BY_DEFAULT = 16, MOST_THREADS = 256 };

typedef struct Worker {
    Pipeline *pipeline;
    Thread thread;
    size_t index;
} Worker;

struct Pipeline {
    PipelineJobs jobs;
    size_t threads, slots, started;
    Worker *workers;
    pthread_mutex_t lock; // guards all that follows
    pthread_cond_t may_claim, caller_may_go;
    uint64_t claimed, handed, released; // counts of jobs; job n uses slot n % slots
    bool *done;
    bool claiming, exhausted;
};

size_t pipeline_threads(size_t requested) {
    if (requested) return MIN(requested, (size_t)MOST_THREADS);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores)) return MOST_BY_DEFAULT; // more cores than the set can hold
    return (size_t)MIN(CPU_COUNT(&cores), MOST_BY_DEFAULT);
}

size_t pipeline_slots(size_t threads) {
    return threads == 1 ? 1 : threads + 6;
}

static bool can_claim(const Pipeline *pipeline) {
    return !pipeline->claiming && !pipeline->exhausted && pipeline->claimed - pipeline->released < pipeline->slots;
}

// Called with the lock held; drops it while working.
static void do_one_job(Pipeline *pipeline, size_t worker) {
    size_t slot = pipeline->claimed % pipeline->slots;
    pipeline->claiming = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool claimed = pipeline->jobs.claim(pipeline->jobs.context, slot);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->claiming = false;
    pthread_cond_signal(&pipeline->caller_may_go);
    if (!claimed) {
        pipeline->exhausted = true;
        pthread_cond_broadcast(&pipeline->may_claim);
        return;
    }
    pipeline->claimed++;
    pthread_cond_signal(&pipeline->may_claim);
    pthread_mutex_unlock(&pipeline->lock);
    pipeline->jobs.work(pipeline->jobs.context, slot, worker);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->done[slot] = true;
    pthread_cond_signal(&pipeline->caller_may_go);
}

static void run_worker(void *argument) {
    Worker *worker = argument;
    Pipeline *pipeline = worker->pipeline;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->exhausted) {
        if (can_claim(pipeline))
            do_one_job(pipeline, worker->index);
        else
            pthread_cond_wait(&pipeline->may_claim, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

// If the system refuses a thread, those that did start do the work.
void pipeline_start(Pipeline *pipeline) {
    while (pipeline->started + 1 < pipeline->threads) {
        Worker *worker = &pipeline->workers[pipeline->started];
        *worker = (Worker){.pipeline = pipeline, .index = pipeline->started + 1};
        if (!thread_start(&worker->thread, run_worker, worker)) return;
        pipeline->started++;
    }
}

Pipeline *pipeline_new(PipelineJobs jobs, size_t threads) {
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) return NULL;
    pipeline->jobs = jobs;
    pipeline->threads = threads;
    pipeline->slots = pipeline_slots(threads);
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->may_claim, NULL);
    pthread_cond_init(&pipeline->caller_may_go, NULL);
    pipeline->workers = calloc(threads, sizeof *pipeline->workers);
    pipeline->done = calloc(pipeline->slots, sizeof *pipeline->done);
    if (pipeline->workers && pipeline->done) return pipeline;
    pipeline_free(pipeline);
    return NULL;
}

bool pipeline_next(Pipeline *pipeline, size_t *slot) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->released = pipeline->handed;
    pthread_cond_signal(&pipeline->may_claim);
    *slot = pipeline->handed % pipeline->slots;
    while (!pipeline->done[*slot] && !(pipeline->exhausted && pipeline->handed == pipeline->claimed)) {
        if (can_claim(pipeline))
            do_one_job(pipeline, 0);
        else
            pthread_cond_wait(&pipeline->caller_may_go, &pipeline->lock);
    }
    bool found = pipeline->done[*slot];
    pipeline->done[*slot] = false;
    pipeline->handed += found;
    // Threads start with the second job, so that a small input never pays for them.
    bool start = found && pipeline->handed == 2;
    pthread_mutex_unlock(&pipeline->lock);
    if (start) pipeline_start(pipeline);
    return found;
}

void pipeline_free(Pipeline *pipeline) {
    if (!pipeline) return;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->exhausted = true;
    pthread_cond_broadcast(&pipeline->may_claim);
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->started; i++)
        thread_join(&pipeline->workers[i].thread);
    pthread_cond_destroy(&pipeline->caller_may_go);
    pthread_cond_destroy(&pipeline->may_claim);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline->done);
    free(pipeline->workers);
    free(pipeline);
}
