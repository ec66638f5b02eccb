// `query`: keeps the first, the last or all of the selected records of each group, or only counts them.
#pragma once

#include "query/record_writer.h"
#include "query/sieve.h"

typedef struct QueryOptions {
    QueryLayout layout;
    const Filters *filters;
    const char *group_by; // or NULL
    bool counts;
    uint64_t top;   // of the counts; 0: all
    uint64_t limit; // records of each group
    bool from_end;
} QueryOptions;

typedef struct Group {
    uint64_t count;
    Buffer records; // each one's length and then its text
    size_t first;   // where the oldest that is still wanted starts
} Group;

typedef struct Query {
    QueryOptions options;
    Output *output;
    Sieve sieve;
    ARRAY(Group) groups;
    RecordWriter writer; // of a query without groups
    Buffer record;
    uint64_t last_line; // of the last record taken
    bool has_enough;    // nothing that is still to be read can change the output
} Query;

// These give false with `error` set. A failure of the output is left for its commit to report.
bool query_begin(Query *query, QueryOptions options, Output *output, ws_error *error) MUST_CHECK;
bool query_read(Query *query, Source *source, const EntrySyntax *syntax, const ReadOptions *options, Damage *damage,
                ws_error *error) MUST_CHECK;
bool query_end(Query *query, ws_error *error) MUST_CHECK;
void query_free(Query *query);

// For the layouts in groups.c.
bool group_write_records(const Group *group, RecordWriter *writer, ws_error *error);
void query_write_counts(Query *query, ws_error *error);
void query_write_groups(Query *query, ws_error *error);
