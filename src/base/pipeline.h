// Ordered parallel work. Jobs are claimed one at a time, done on any thread, and handed back in the order claimed.
// The caller's thread is worker 0: it does a job itself rather than wait, so one thread means no threads at all.
#pragma once

#include "base/common.h"

typedef struct Pipeline Pipeline;

typedef struct PipelineJobs {
    void *context;
    // Prepares the next job in `slot`. Never runs twice at once. False when no job is left.
    bool (*claim)(void *context, size_t slot);
    void (*work)(void *context, size_t slot, size_t worker);
} PipelineJobs;

// Resolves a request of 0 to the cores that this process may use.
size_t pipeline_threads(size_t requested);
// Slots bound the jobs in flight, and so the memory.
size_t pipeline_slots(size_t threads);

Pipeline *pipeline_new(PipelineJobs jobs, size_t threads);
// Threads otherwise start only once there has been a second job.
void pipeline_start(Pipeline *pipeline);
// Gives the slot of the next finished job, which is the caller's until the next call. False at the end.
bool pipeline_next(Pipeline *pipeline, size_t *slot);
// Waits for the jobs in progress, and drops the rest.
void pipeline_free(Pipeline *pipeline);
