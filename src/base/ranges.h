// Lists of ranks as text, such as "0-3, 6, 8-64 by 8".
#pragma once

#include "base/array.h"
#include "base/buffer.h"

// No job has as many.
enum { MOST_RANKS = 1 << 20 };

// Keeps their order. After `most_runs` runs it ends with "and 5 more".
void ranges_write(Buffer *out, const uint32_t *ranks, size_t count, size_t most_runs);
// "rank 2" or "ranks 0-1, 3", short enough for a sentence.
void ranges_name(Buffer *out, const Indexes *ranks);
// Appends what a whole list holds, up to the first thing that is wrong. False if memory is short.
bool ranges_read(Text text, Indexes *ranks) MUST_CHECK;
// Sorts them, and drops repeats.
void ranges_order(Indexes *ranks);
