// The records of a trace that pass the filters, in file order, each with its group.
//
// Workers decide what they can. `sass` and `caller` may come from an earlier entry, so conditions on them, and groups
// by them, are left to the consuming thread.
#pragma once

#include "instr/formats/cutracer.h"
#include "query/filter.h"
#include "query/warp_summary.h"

typedef struct Selected {
    Value source;
    uint32_t line;         // from the start of the batch
    uint32_t group;        // in `Sieve.groups`
    const char *added_key; // "sass" or "caller" if the reader supplies it, else NULL
    Text added;            // its value, as JSON
} Selected;

typedef struct SelectedBatch {
    const Selected *items;
    size_t count;
    uint64_t first_line;
} SelectedBatch;

// Each worker's symbols for small numbers, which most group keys are.
enum { SMALL_KEYS = 4096 };
typedef Symbol *SmallKeys[SMALL_KEYS];

typedef enum AddedField { ADDED_NONE, ADDED_SASS, ADDED_CALLER } AddedField;

typedef struct FieldPlan {
    uint8_t slot;
    AddedField added;
} FieldPlan;

typedef struct Sieve {
    // Given.
    const Filters *filters;
    const char *group_by; // or NULL
    bool wants_records;   // false: only `group` is set
    bool follows_warps;
    // Gathered over all files.
    Symbols groups; // each key as compact JSON
    InstrTrace trace;
    WarpProgresses warps;
    WarpChoice chosen_warps;

    // For sieve.c.
    FieldList fields;
    ARRAY(FieldPlan) filter_plans;
    FieldPlan group_plan;
    uint8_t stack_slot, caller_slot;
    bool names_whole_args, needs_added, asks_for_header, asks_by_type;
    SmallKeys *small_keys;
    Entries *entries;
    Resolver resolver;
    Symbols stacks; // a call stack's `link` is its last frame in `added`
    Symbols added;  // as JSON
    Map added_of_sass;
    ARRAY(uint8_t) verdicts[ADDED_CALLER + 1]; // by symbol of `added`
    ARRAY(Selected) selected;
    Buffer scratch, json;
} Sieve;

// The given fields are set, and the rest is zero.
bool sieve_prepare(Sieve *sieve, ws_error *error) MUST_CHECK;
bool sieve_open(Sieve *sieve, Source *source, const EntrySyntax *syntax, const ReadOptions *options, Damage *damage,
                ws_error *error) MUST_CHECK;
// The batch is valid until the next call. False at the end of the file, or with `error` set.
bool sieve_next(Sieve *sieve, SelectedBatch *batch, ws_error *error);
// Ends one file.
void sieve_close(Sieve *sieve);
void sieve_free(Sieve *sieve);
// Appends the record as one object, with what the reader supplies as its last key.
void selected_append(const Selected *selected, Buffer *out);
