// Unordered accesses, grouped by their pair of instructions.
#pragma once

#include "instr/instr.h"

// LEVEL_ANY has the words of all the others, each once.
typedef enum Level { LEVEL_WARNING, LEVEL_UNDECIDED, LEVEL_RACE, LEVEL_ANY, LEVELS } Level;

// The least of all, so that it does not depend on the order in which they were found.
typedef struct Witness {
    uint64_t block; // a cta_key
    uint32_t launch, address;
    uint32_t threads[2]; // within the block
    uint32_t slots[2];
} Witness;

typedef struct Clash {
    uint32_t sites[2]; // by pc
    uint8_t accesses[2];
    uint16_t doubts;
    int64_t words[LEVELS];
    Witness witnesses[LEVELS];
} Clash;

enum { WORDS_IN_KEY = 8, RECENT_RUNS = 4, MOST_PAIRS = 250000 };

// Eight words at which two instructions clash. A request mostly goes on where its last lane left off.
typedef struct RecentRun {
    uint64_t sites; // the earlier access's, and then the later one's
    uint32_t run;
    uint32_t settled; // as in `counted`, but without words that could still give a lesser witness
} RecentRun;

// Begins zeroed.
typedef struct Clashes {
    ARRAY(Clash) pairs;
    Map by_sites;
    Map counted; // of one block: for a pair and eight words, a bit for each word and level
    RecentRun recent[RECENT_RUNS];
    bool is_full; // beyond MOST_PAIRS; the call that found it has failed
} Clashes;

// True only if noting such a clash would change nothing.
static inline bool clashes_has(const Clashes *clashes, uint32_t earlier, uint32_t later, uint32_t word, Level level) {
    const RecentRun *recent = &clashes->recent[word / WORDS_IN_KEY % RECENT_RUNS];
    return recent->sites == key_pair(earlier, later) && recent->run == word / WORDS_IN_KEY &&
           recent->settled >> (level * WORDS_IN_KEY + word % WORDS_IN_KEY) & 1;
}

typedef struct Party {
    uint32_t site, lanes;
    uint8_t warp, access;
} Party;

// Two lanes of one warp must differ, unless they are the only ones.
bool clashes_note(Clashes *clashes, const InstrTrace *trace, Party a, Party b, uint32_t address, Level level,
                  uint16_t doubts) MUST_CHECK;
// Makes it undecided, if there is any doubt.
void clash_doubt(Clash *clash, uint16_t doubts);
bool clashes_merge(Clashes *into, const Clashes *from) MUST_CHECK;
void clashes_free(Clashes *clashes);

static inline bool clash_has_copy(const Clash *clash) {
    return clash->accesses[0] == ACCESS_COPY || clash->accesses[1] == ACCESS_COPY;
}
