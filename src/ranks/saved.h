// Reduced ranks as text that can be saved and joined: one JSON object on a line for each trace. docs/jobs.md
// describes it.
#pragma once

#include "analysis/timeline/job.h"
#include "trace/format.h"
#include "json/value.h"

enum { SAVED_RANKS_VERSION = 1 };

void saved_ranks_write(Buffer *out, const Job *job, Input input, const Damage *damage);
void saved_ranks_write_failure(Buffer *out, Text path, const char *cause);
// Adds a line's ranks. False, with nothing added, if it is not such a line or memory is short.
bool saved_ranks_read(Value line, Job *job, ws_error *error) MUST_CHECK;
