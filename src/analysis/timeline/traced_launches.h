// Finds the launches of instruction traces in the timeline of another run.
#pragma once

#include "analysis/analysis.h"

typedef struct TracedLaunch {
    Text name;
    Text grid, block; // as in "8x1x1"; without data if not known
    int64_t id;       // it grows with each launch of the run; or -1
    size_t input, row;
} TracedLaunch;

typedef ARRAY(TracedLaunch) TracedLaunches;

enum { NEEDS_FOR_JOIN = NEEDS_NESTING | NEEDS_RECORDS | NEEDS_ARGUMENTS };

// Among launches of one demangled name, grid and block, the nth that was traced is the nth of the timeline. Where one
// side does not know its grid, name and order decide. Sorts `launches`, and adds the table "traced_launches".
bool join_launches(const Selection *selection, TracedLaunches *launches, ws_result *result) MUST_CHECK;
