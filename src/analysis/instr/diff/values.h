// Compares the values of one instruction in two runs. Their buffers lie at different addresses and their clocks differ,
// so it follows where each register's value came from, and passes over the differences that this explains.
#pragma once

#include "analysis/instr/diff/execution.h"
#include "analysis/instr/writers.h"

typedef enum DifferenceKind {
    DIFFERENCE_NONE,
    DIFFERENCE_PATH,
    DIFFERENCE_LANES,
    DIFFERENCE_END,
    DIFFERENCE_REGISTER,
    DIFFERENCE_ADDRESS,
    DIFFERENCE_MEMORY,
} DifferenceKind;

typedef struct ValueDifference {
    DifferenceKind kind;
    uint64_t values[2];
    uint32_t lane;
    uint32_t number, writer; // of a register
} ValueDifference;

// Of one warp. Begins zeroed.
typedef struct Provenance {
    Writers writers;
    uint8_t origins[REGISTER_NUMBERS];
} Provenance;

typedef struct ValueComparison {
    Provenance *provenance;
    const Sass *sass; // these two may be NULL
    const Operands *operands;
    const Execution *a, *b;
    bool is_late; // registers were recorded after the instruction
    // Results.
    ValueDifference difference;
    bool has_excused;
} ValueComparison;

bool compare_values(ValueComparison *comparison) MUST_CHECK;
