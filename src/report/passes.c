#include "report/passes.h"

#include "base/pipeline.h"

// Each pass has arrays as long as the trace, so this bounds the memory.
enum { MOST_AT_ONCE = 4 };

typedef struct Runner {
    Request request;
    PassJob *next, *end;
    ARRAY(PassJob *) by_slot;
} Runner;

static bool claim(void *context, size_t slot) {
    Runner *runner = context;
    if (runner->next == runner->end) return false;
    runner->by_slot.items[slot] = runner->next++;
    return true;
}

static void work(void *context, size_t slot, size_t worker) {
    (void)worker;
    const Runner *runner = context;
    PassJob *job = runner->by_slot.items[slot];
    job->result = result_new(job->name, &(ws_error){WS_OK});
    if (job->result) job->result->failed |= !job->pass(runner->request.part->timeline, &runner->request, job->result);
}

bool run_passes(const Part *part, PassJob *jobs, size_t count, size_t threads) {
    Runner runner = {{.part = part}, jobs, jobs + count};
    threads = MIN(threads, (size_t)MOST_AT_ONCE);
    bool ok = timeline_nesting(part->timeline) && ARRAY_EXTEND(runner.by_slot, pipeline_slots(threads));
    Pipeline *pipeline = ok ? pipeline_new((PipelineJobs){&runner, claim, work}, threads) : NULL;
    ok = pipeline != NULL;
    if (pipeline) pipeline_start(pipeline);
    for (size_t slot; pipeline && pipeline_next(pipeline, &slot);)
        ok = ok && runner.by_slot.items[slot]->result;
    pipeline_free(pipeline);
    ARRAY_FREE(runner.by_slot);
    return ok;
}
