// Reduced ranks as text that can be saved and joined: one JSON object on a line for each trace. docs/jobs.md
// describes it.
#pragma once

#include "analysis/timeline/job.h"
#include "io/source.h"
#include "json/value.h"

#define SAVED_RANKS_KEY "warpsightRanks"

enum { SAVED_RANKS_VERSION = 1 };

bool saved_ranks_recognize(Text start);
// Fails, and says which command reads them.
bool saved_ranks_refuse(Source *source, Timeline *timeline, ws_error *error);

void saved_ranks_write(Buffer *out, const Job *job, Input input, const Damage *damage);
void saved_ranks_write_failure(Buffer *out, Text path, const char *cause);
// Adds a line's ranks. False, with nothing added, if it is not such a line or memory is short.
bool saved_ranks_read(Value line, Job *job, ws_error *error) MUST_CHECK;
