// One record, as the general path has found it, to learn its layout from.
#pragma once

#include "json/shapes.h"

// A layout with more steps is faster on the general path than it is to keep.
enum { LONGEST_SHAPE = 128 };

// A stretch of a record: the text before a value, and that value if the action is to scan one.
typedef struct Stretch {
    Text gap; // at most STEP_BYTES
    Value value;
    StepAction action;
    uint8_t slot;
    Forking forks;
} Stretch;

typedef struct Sample {
    Stretch stretches[LONGEST_SHAPE];
    size_t count;
    uint64_t present;
} Sample;

// Only vectors confirm a leap faster than its values are scanned.
void shapes_learn(Shapes *shapes, const Sample *sample, bool with_leaps);
