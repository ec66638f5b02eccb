// Turns a value that a profiler wrote badly into valid JSON. Only text that the scanner has refused comes here.
#pragma once

#include "base/damage.h"
#include "json/scan.h"

typedef enum Verdict { VERDICT_NO, VERDICT_YES, VERDICT_NEEDS_MORE } Verdict;

typedef struct Repair {
    // Given.
    const char *end;
    bool is_last; // no text will follow `end`
    // Whether a whole record starts at this "{". A torn string must not swallow one.
    Verdict (*starts_record)(void *context, const char *at);
    void *context;
    // Results.
    Buffer text;       // sealed; reused by the next repair, and for the owner to free
    uint64_t damage;   // a bit for each DamageKind mended
    const char *after; // the original value
    bool saw_end;
} Repair;

typedef enum RepairOutcome { REPAIR_DONE, REPAIR_NEEDS_MORE, REPAIR_HOPELESS, REPAIR_TOO_DEEP } RepairOutcome;

// What holds a string decides what may follow its closing quote.
typedef enum StringRole { ROLE_KEY, ROLE_MEMBER, ROLE_ITEM } StringRole;

// The caller checks `text.failed` for want of memory.
RepairOutcome repair_value(Repair *repair, const char *at);
// Mends only the key at `at`. Returns where its value starts, or NULL.
const char *repair_lone_key(Repair *repair, const char *at);
// Appends the string that starts at `at`, and returns the byte after it, or NULL.
const char *repair_string(Repair *repair, const char *at, StringRole role);
// The first "{" at or after `at` where a record starts, or may once more text comes; else the end.
const char *repair_find_record(Repair *repair, const char *at, Verdict *verdict);

// Every look at the text goes through here, so that a decision which rests on its end is known to be provisional.
static inline char repair_peek(Repair *repair, const char *at) {
    if (at < repair->end) return *at;
    repair->saw_end = true;
    return '\0';
}

static inline const char *repair_space(Repair *repair, const char *at) {
    while (is_space(repair_peek(repair, at)))
        at++;
    return at;
}
