// Checks across records, which no schema can make.
#pragma once

#include "compat/cutracer/validator.h"

typedef enum DeepFault {
    DEEP_INDEX_GAP,
    DEEP_INDEX_REPEAT,
    DEEP_TIME_BACKWARDS,
    DEEP_OUTSIDE_GRID,
    DEEP_WRONG_BLOCK,
    DEEP_NOT_IN_TABLE,
    DEEP_PC_CHANGES,
    DEEP_FOOTER,
    DEEP_FAULTS
} DeepFault;

typedef struct LaunchOrder {
    uint64_t next_index, last_timestamp;
} LaunchOrder;

// Begins zeroed.
typedef struct DeepCheck {
    ARRAY(LaunchOrder) launches;
    uint64_t records;      // since the last header
    uint64_t highest_pc;   // that the last header's table can hold
    Map pc_of_instruction; // since the last header
    struct {
        uint64_t count, line;
        char words[160]; // about the first
    } faults[DEEP_FAULTS];
} DeepCheck;

// False if memory is short.
bool deep_check_entry(DeepCheck *deep, const InstrTrace *trace, const CheckedEntry *entry) MUST_CHECK;
void deep_check_report(const DeepCheck *deep, Messages *errors);
void deep_check_free(DeepCheck *deep);
