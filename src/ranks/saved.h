// Reduced ranks as text that can be saved and joined: one JSON object on a line for each file. docs/ranks.md
// describes it.
#pragma once

#include "analysis/timeline/job.h"
#include "flight/flight.h"
#include "ranks/line.h"

void saved_ranks_write(Buffer *out, const Job *job, Input input, const Damage *damage);
// `flight` holds one dump.
void saved_dump_write(Buffer *out, const Flight *flight, Input input);

static inline bool is_saved_dump(Value line) {
    return value_member(line, "dump").kind;
}

// These add what a line holds. False, with nothing added, if it is not such a line or memory is short.
bool saved_ranks_read(Value line, Job *job, ws_error *error) MUST_CHECK;
bool saved_dump_read(Value line, Flight *flight, ws_error *error) MUST_CHECK;
