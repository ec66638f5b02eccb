#include "compat/cutracer/reduction.h"

#include <stdlib.h>

bool reduction_begin(Reduction *reduction, size_t points) {
    reduction->kept = (PointSet){calloc(points, sizeof(size_t)), points};
    reduction->spare = calloc(points, sizeof(size_t));
    if (!reduction->kept.indices || !reduction->spare) return false;
    for (size_t i = 0; i < points; i++)
        reduction->kept.indices[i] = i;
    return true;
}

void reduction_free(Reduction *reduction) {
    free(reduction->kept.indices);
    free(reduction->spare);
}

Outcome reduction_vote(const Reduction *reduction, PointSet points) {
    uint64_t needed = reduction->votes / 2 + 1, races = 0, misses = 0;
    while (races < needed && misses + needed <= reduction->votes) {
        Outcome outcome = reduction->run_once(reduction->context, points);
        if (outcome == OUTCOME_ABORT) return outcome;
        ++*(outcome == OUTCOME_RACE ? &races : &misses);
    }
    return races >= needed ? OUTCOME_RACE : OUTCOME_NO_RACE;
}

// Tries the kept points from `begin` to `end`, or else all the others, and keeps only those if the race shows.
static Outcome try_part(Reduction *reduction, size_t begin, size_t end, bool takes_inside) {
    PointSet trial = {reduction->spare, 0};
    for (size_t i = 0; i < reduction->kept.count; i++)
        if ((i >= begin && i < end) == takes_inside) trial.indices[trial.count++] = reduction->kept.indices[i];
    reduction->iterations++;
    Outcome outcome = reduction_vote(reduction, trial);
    if (outcome == OUTCOME_RACE) {
        reduction->spare = reduction->kept.indices;
        reduction->kept = trial;
    }
    return outcome;
}

bool reduce_linear(Reduction *reduction) {
    for (size_t at = 0; at < reduction->kept.count;) {
        size_t point = reduction->kept.indices[at];
        Outcome outcome = try_part(reduction, at, at + 1, false);
        if (outcome == OUTCOME_ABORT) return false;
        bool is_essential = outcome == OUTCOME_NO_RACE;
        reduction->report_step(reduction->context, is_essential ? STEP_POINT_ESSENTIAL : STEP_POINT_DROPPED, point);
        at += is_essential;
    }
    return true;
}

// Stops at the first chunk that shows the race alone, or else without which it shows.
static Outcome try_chunks(Reduction *reduction, size_t size, bool each_alone) {
    Outcome outcome = OUTCOME_NO_RACE;
    for (size_t chunk = 0; outcome == OUTCOME_NO_RACE && chunk * size < reduction->kept.count; chunk++) {
        outcome = try_part(reduction, chunk * size, (chunk + 1) * size, each_alone);
        if (outcome == OUTCOME_RACE)
            reduction->report_step(reduction->context, each_alone ? STEP_CHUNK_SUFFICES : STEP_CHUNK_DROPPED, chunk);
    }
    return outcome;
}

// Zeller's ddmin.
bool reduce_bisect(Reduction *reduction) {
    for (size_t parts = 2; reduction->kept.count > 1;) {
        size_t count = reduction->kept.count;
        parts = MIN(parts, count);
        Outcome alone = try_chunks(reduction, count / parts, true);
        Outcome without = alone == OUTCOME_NO_RACE ? try_chunks(reduction, count / parts, false) : alone;
        if (without == OUTCOME_ABORT) return false;
        if (alone == OUTCOME_RACE)
            parts = 2;
        else if (without == OUTCOME_RACE)
            parts = MAX(parts - 1, 2);
        else if (parts < count)
            parts *= 2;
        else
            break;
    }
    return true;
}
