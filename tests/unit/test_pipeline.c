#include <sched.h>

#include "base/pipeline.h"
#include "support.h"

enum { JOBS = 2000, MOST_SLOTS = 32 };

typedef struct Squares {
    size_t claimed;
    size_t inputs[MOST_SLOTS], outputs[MOST_SLOTS];
} Squares;

static bool claim(void *context, size_t slot) {
    Squares *squares = context;
    squares->inputs[slot] = squares->claimed++;
    return squares->claimed <= JOBS;
}

static void square(void *context, size_t slot, size_t worker) {
    Squares *squares = context;
    if (squares->inputs[slot] % 7 == worker) sched_yield();
    squares->outputs[slot] = squares->inputs[slot] * squares->inputs[slot];
}

static size_t take(size_t threads, size_t most, Squares *squares) {
    Pipeline *pipeline = pipeline_new((PipelineJobs){squares, claim, square}, threads);
    size_t taken = 0;
    for (size_t slot; taken < most && pipeline_next(pipeline, &slot); taken++)
        assert_int_equal(squares->outputs[slot], taken * taken);
    pipeline_free(pipeline);
    return taken;
}

static void jobs_come_back_in_order(void **state) {
    for (size_t threads = 1; threads <= 9; threads += 2)
        assert_int_equal(take(threads, SIZE_MAX, &(Squares){0}), JOBS);
}

static void stopping_early_leaves_the_rest_unclaimed(void **state) {
    Squares squares = {0};
    assert_int_equal(take(4, 10, &squares), 10);
    assert_true(squares.claimed <= 10 + pipeline_slots(4));
}

RUN_TESTS(TEST(jobs_come_back_in_order), TEST(stopping_early_leaves_the_rest_unclaimed))
