// The event log of the Ascend C compiler, as operations and their stages.
#pragma once

#include "timeline/formats/readers.h"

enum { COMPILE_STAGES = 5 };
extern const char *const COMPILE_STAGE_NAMES[COMPILE_STAGES];

typedef struct CompileSpan {
    int64_t start, end; // a stage that never began starts at NO_TIME
} CompileSpan;

typedef struct CompileOperation {
    uint64_t pid, tid, first_line;
    Text name, keys; // without data if the log never says
    CompileSpan whole, stages[COMPILE_STAGES];
    bool is_complete;
} CompileOperation;

typedef struct CompileLine {
    uint64_t pid, number;
    uint32_t operation; // or NONE
    Text text;
} CompileLine;

// Begins zeroed.
typedef struct CompileLog {
    ARRAY(CompileOperation) operations; // in the order in which they began
    ARRAY(CompileLine) lines;           // those of the compiler
    Arena arena;
} CompileLog;

bool compile_log_read(Source *source, CompileLog *log, Damage *damage, ws_error *error) MUST_CHECK;
void compile_log_free(CompileLog *log);
// As in "VecAdd compile op".
void compile_operation_title(const CompileOperation *operation, Buffer *out);
