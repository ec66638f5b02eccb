// A job of several ranks, each reduced to what comparing them needs.
#pragma once

#include "analysis/analysis.h"
#include "analysis/timeline/breakdown.h"

// One rank's share in a collective.
typedef struct Exchange {
    int64_t start, duration;             // the start is from 1970 if the rank has a clock
    int64_t bytes, group_size, sequence; // or -1
    uint32_t name, group;                // names of the job
} Exchange;

typedef struct Rank {
    int64_t number, world_size, device; // or -1
    bool has_clock;
    Breakdown parts;
    size_t first_exchange, exchange_count; // by start
    uint32_t path, note;                   // names of the job; the note says why there is no device work
} Rank;

// Begins zeroed.
typedef struct Job {
    Symbols names;
    ARRAY(Rank) ranks;
    ARRAY(Exchange) exchanges;
} Job;

enum { NEEDS_FOR_JOB = NEEDS_SLICES | NEEDS_DETAILS };

// Adds the timeline as one rank or, if it does not say which it is, each of its devices as one.
bool job_add_timeline(Job *job, const Selection *selection, Text path) MUST_CHECK;
void job_free(Job *job);

// Exchanges of several ranks that are one collective.
typedef struct Match {
    int64_t last_start, first_end, shortest;
    uint32_t members, shortest_members;
    uint32_t name;
    bool is_mixed, is_pairwise; // its members have different names; some are sends or receives
} Match;

// Begins zeroed.
typedef struct Matches {
    ARRAY(Match) all;
    ARRAY(uint32_t) of; // by exchange
    bool have_clocks;
} Matches;

bool matches_find(Matches *matches, const Job *job) MUST_CHECK;
// It needs two ranks in the same operation and, if they all have clocks, a moment at which all were in it.
bool match_holds(const Matches *matches, const Match *match);
// NULL if the exchange is unmatched.
const Match *match_of(const Matches *matches, size_t exchange);
void matches_free(Matches *matches);

// Ranks must be in order, and each number be used once.
bool job_compare_ranks(const Job *job, ws_result *result) MUST_CHECK;
bool job_list_collectives(const Job *job, const Matches *matches, ws_result *result) MUST_CHECK;
