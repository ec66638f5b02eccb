// Which rank each process is, in a trace that holds several.
#pragma once

#include "timeline/timeline.h"

// By process: its rank, or -1.
typedef ARRAY(int64_t) ProcessRanks;

// A process is marked by a label such as "rank 3", or by its place in the job before its id, as in "[TP01-PP00] 500".
// `ranks` begins zeroed. False if memory is short.
bool process_ranks_find(const Timeline *timeline, ProcessRanks *ranks) MUST_CHECK;
bool process_ranks_are_several(const ProcessRanks *ranks);
// The same for each process of one rank in a trace that was pasted together, whose ids count within a rank; else 0.
uint64_t process_id_space(const Timeline *timeline, uint32_t process);
