// Accesses that are at fault, grouped by their pair of instructions.
#pragma once

#include "analysis/instr/race/doubts.h"
#include "instr/instr.h"

// LEVEL_ANY has the words of all the others, each once.
typedef enum Level { LEVEL_WARNING, LEVEL_UNDECIDED, LEVEL_RACE, LEVEL_ANY, LEVELS } Level;

// The least of all, so that it does not depend on the order in which they were found.
typedef struct Witness {
    uint64_t blocks[2]; // each a cta_key
    uint64_t address;
    uint32_t launch;
    uint16_t threads[2]; // within the block
    uint32_t slots[2];   // NONE if only the blocks are known
} Witness;

typedef struct Clash {
    uint32_t sites[2]; // by pc
    uint8_t accesses[2];
    bool has_other_values; // two stores are known to differ
    bool is_tolerable;     // it may well be meant, as the report judges
    Doubts doubts;
    uint64_t recent_line;
    uint32_t recent_words; // the index plus 1 of that line's counted words, or 0
    int64_t words[LEVELS];
    Witness witnesses[LEVELS];
} Clash;

enum { MOST_PAIRS = 250000 };

typedef struct CountedWords {
    uint32_t of[LEVELS];
} CountedWords;

// Begins zeroed.
typedef struct Clashes {
    ARRAY(Clash) pairs;
    Map by_sites;
    ARRAY(CountedWords) counted; // of one block
    Map by_line;
    bool is_full; // pairs beyond MOST_PAIRS were left out
    bool failed;
} Clashes;

typedef struct Party {
    uint64_t block;
    uint32_t site, lanes;
    uint8_t warp, access;
} Party;

// NULL if there are too many, or if memory is short, which `failed` remembers. Valid until the next call.
Clash *clashes_find(Clashes *clashes, const InstrTrace *trace, const Party *a, const Party *b);
// Counts `words` of the line that holds `address`, the lowest byte at fault. Two lanes of one warp must differ, unless
// they are the only ones.
void clashes_note(Clashes *clashes, Clash *clash, Party a, Party b, uint64_t address, uint32_t words, Level level);
// Makes it undecided, if there is any doubt.
void clash_doubt(Clash *clash, Doubts doubts);
bool clashes_merge(Clashes *into, const Clashes *from) MUST_CHECK;
void clashes_free(Clashes *clashes);

// True only if no clash of these words could change what is reported.
static inline bool clash_is_settled(const Clashes *clashes, const Clash *clash, uint64_t line, uint32_t words,
                                    uint64_t address, unsigned least_thread, unsigned other_thread) {
    const Witness *witness = &clash->witnesses[LEVEL_RACE];
    if (!clash->recent_words || clash->recent_line != line ||
        words & ~clashes->counted.items[clash->recent_words - 1].of[LEVEL_RACE])
        return false;
    if (address != witness->address) return address > witness->address;
    return key_pair(least_thread, other_thread) >= key_pair(witness->threads[0], witness->threads[1]);
}

static inline Level clash_level(const Clash *clash) {
    return clash->words[LEVEL_RACE] ? LEVEL_RACE : clash->words[LEVEL_UNDECIDED] ? LEVEL_UNDECIDED : LEVEL_WARNING;
}

// Whether one side works in the background.
static inline bool clash_has_copy(const Clash *clash, const InstrTrace *trace) {
    for (int side = 0; side < 2; side++) {
        const Sass *sass = site_sass(trace, clash->sites[side]);
        if (clash->accesses[side] == ACCESS_COPY ||
            (sass && (sass->role == ROLE_BULK_COPY || sass->role == ROLE_HIDDEN_READ)))
            return true;
    }
    return false;
}
