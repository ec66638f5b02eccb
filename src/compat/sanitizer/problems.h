// What Compute Sanitizer reported in one or more logs. Equal reports, as from many threads, are one problem.
#pragma once

#include "base/symbols.h"
#include "result/result.h"

#define SANITIZER_FORMAT "compute-sanitizer"

typedef struct ProblemKind {
    const char *title_part, *detail_part; // what a report of this kind has in its first line, and in the rest or NULL
    const char *code;
    ws_severity severity; // unless the report names one
    const char *advice;
    bool is_gap; // it says that the check missed something, not that the program is wrong
} ProblemKind;

// Never NULL.
const ProblemKind *problem_kind(Text title, Text detail);

// Texts without data are not known.
typedef struct CodePlace {
    Text access; // of a race: "Read" or "Write"
    Text function, pc, source;
} CodePlace;

// The texts are those of the first report.
typedef struct Problem {
    const ProblemKind *kind;
    ws_severity severity;
    Text title, detail, thread, block, host_frame;
    CodePlace place, other_place;
    int64_t reports, hazards, bytes; // the last two are sums, or -1
    const char *path;
    uint64_t line;
} Problem;

typedef struct Problems {
    ARRAY(Problem) list;
    Symbols keys; // of each in the list
    Arena texts;
    int64_t counted_errors, unprinted_errors; // by the logs' own summaries
    bool has_unfinished_log;
} Problems;

// Copies the texts of `report`, unless it repeats a problem. False if memory is short.
bool problems_add(Problems *problems, const Problem *report) MUST_CHECK;
void problems_free(Problems *problems);

// Adds the log's problems, and the log as an input of `result`. `path` must outlive `problems`.
bool sanitizer_read_log(const char *path, Problems *problems, ws_result *result, ws_error *error) MUST_CHECK;
// Adds the tables and findings, worst first.
void sanitizer_describe(const Problems *problems, ws_result *result);
