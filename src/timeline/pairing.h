// Matches begins with ends, as on a stack.
#pragma once

#include "base/array.h"

typedef struct Mark {
    int64_t time;
    uint32_t group;   // only marks of one group match
    uint32_t payload; // the caller's
    uint32_t partner; // set by pair_marks: the matching mark, or NONE
    bool is_begin;
} Mark;

typedef ARRAY(Mark) Marks;

// A group is matched in file order, unless that leaves faults and order in time leaves none.
bool pair_marks(Marks *marks) MUST_CHECK;
