// The workers' half of a sieve.
#pragma once

#include "query/sieve.h"

// An entry that is selected so far, or that the consumer needs anyway.
typedef struct Candidate {
    Value source;
    Symbol *group;
    Symbol *own;   // the `sass` or `caller` that the entry itself has, as JSON
    Symbol *stack; // a launch's callstack_id
    uint32_t opcode_id, line;
    uint8_t type;
    bool is_selected;
} Candidate;

typedef struct Candidates {
    ARRAY(Candidate) all;
    ARRAY(ParsedEntry) parsed; // beside each, if the sieve follows warps
    ARRAY(Symbol *) groups;    // in place of both, if the consumer has only to count
} Candidates;

EntryHandler candidates_handler(Sieve *sieve);

static inline bool selection_only_counts(const Sieve *sieve) {
    return !sieve->wants_records && !sieve->needs_added && !sieve->follows_warps;
}
