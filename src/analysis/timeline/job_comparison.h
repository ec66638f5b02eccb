// The parts of comparing a job's ranks.
#pragma once

#include "analysis/timeline/job.h"

// Exchanges of several ranks that are one collective, or the two sides of a message. Times are by the common clock.
typedef struct Match {
    int64_t first_start, last_start, first_end, last_end, shortest, longest;
    uint32_t members, shortest_members;
    uint32_t exchange;  // the first
    uint32_t last_rank; // the index of one with the shortest
    unsigned traits;    // of all its exchanges together
    bool is_mixed;      // its members have different names
} Match;

// How long a rank waits for the others.
typedef struct Waiting {
    int64_t time, times_last, matched, unmatched;
} Waiting;

// Begins zeroed but for the job.
typedef struct Comparison {
    const Job *job;
    ARRAY(Match) matches;
    Indexes match_of;       // by exchange
    ARRAY(int64_t) offsets; // by rank: how far its clock is ahead of the common one
    ARRAY(Waiting) waiting; // by rank
    bool have_clocks;
    int64_t span; // of the longest rank
} Comparison;

bool comparison_match(Comparison *comparison) MUST_CHECK;
// For comparison_match: sets the offsets from the matches, before those are checked against the clock.
bool comparison_align_clocks(Comparison *comparison) MUST_CHECK;
void comparison_free(Comparison *comparison);

// It has two ranks in the same operation.
bool match_is_plausible(const Match *match);
// That and, if all ranks have clocks, a moment at which all were in it.
bool match_holds(const Comparison *comparison, const Match *match);
// NULL if the exchange is unmatched.
const Match *match_of(const Comparison *comparison, size_t exchange);
// For the kernel or range that this exchange begins, the longest wait of its messages; or -1 if none is matched.
int64_t exchange_wait(const Comparison *comparison, const Rank *rank, size_t exchange);

bool job_list_collectives(const Comparison *comparison, ws_result *result) MUST_CHECK;
bool job_list_matches(const Comparison *comparison, ws_result *result) MUST_CHECK;
bool job_list_stages(const Comparison *comparison, ws_result *result) MUST_CHECK;

// Who holds the others up from one round to the next. A round is a step or, without steps, a collective of all ranks.
typedef struct Rotation {
    bool is_by_step;
    int64_t rounds, delay;           // the delay of a round is the upper middle rank's wait less the least
    int64_t own_rounds, own_delay;   // of those in which the suspect waits least
    int64_t worst_delay, worst_step; // of the same
    int64_t top_delay;               // the most that one rank causes
    Indexes ranks;                   // all that hold up a round noticeably
    const ws_table *table;
} Rotation;

// `suspect` is a rank's index, or NONE. `rotation` begins zeroed, and its ranks are to be freed.
bool job_follow_rounds(const Comparison *comparison, uint32_t suspect, Rotation *rotation,
                       ws_result *result) MUST_CHECK;
// Lists where the suspect, which may be NONE, spends more than the median rank. `words` gets the sentence that names
// the difference, if one explains enough of `lateness`.
bool job_explain(const Job *job, uint32_t suspect, int64_t lateness, Buffer *words, ws_result *result) MUST_CHECK;

// The rank that waits least for each match.
typedef struct Suspect {
    uint32_t index;     // NONE if there is no one such
    int64_t usual_wait; // of the upper middle rank, over as many matches
    size_t peers;       // ranks that have matches
    const ws_table *table;
} Suspect;

// Adds the findings, and the tables that explain them.
bool job_conclude(const Comparison *comparison, const Suspect *suspect, ws_result *result) MUST_CHECK;
