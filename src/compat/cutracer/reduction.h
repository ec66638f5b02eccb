// Shrinking a set of delay points while a race still shows. The trials and their order are CUTracer's.
#pragma once

#include "compat/cutracer/delay_config.h"

typedef enum Outcome { OUTCOME_NO_RACE, OUTCOME_RACE, OUTCOME_ABORT } Outcome;

typedef enum StepKind {
    STEP_POINT_ESSENTIAL, // `which` is the point, for these two
    STEP_POINT_DROPPED,
    STEP_CHUNK_SUFFICES, // `which` is the chunk, from 0, for these two
    STEP_CHUNK_DROPPED,
} StepKind;

typedef struct Reduction {
    Outcome (*run_once)(void *context, PointSet points);
    void (*report_step)(void *context, StepKind kind, size_t which);
    void *context;
    uint64_t votes; // the most runs for one outcome; a race needs more than half of them
    PointSet kept;  // the smallest set so far that shows the race
    size_t *spare;
    size_t iterations;
} Reduction;

// Starts with all of `points` kept. The first four fields are the caller's to set.
bool reduction_begin(Reduction *reduction, size_t points) MUST_CHECK;
Outcome reduction_vote(const Reduction *reduction, PointSet points);
// These two are false if a run aborted.
bool reduce_linear(Reduction *reduction);
bool reduce_bisect(Reduction *reduction);
void reduction_free(Reduction *reduction);
