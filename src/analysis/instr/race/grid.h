// The global memory that the blocks of a launch have in common. No barrier orders them, so it is enough to know, for
// each instruction and byte, the two lowest blocks that touched it.
#pragma once

#include "analysis/instr/race/clashes.h"
#include "analysis/instr/race/span.h"

enum { MOST_FOOTPRINTS = 1 << 20 };

typedef enum Stored { STORED_UNKNOWN, STORED_ONE_VALUE, STORED_SEVERAL } Stored;

// What one instruction of one block touched in one line.
typedef struct Footprint {
    LineBytes bytes;
    uint64_t line, block;
    uint32_t launch, site;
    uint32_t next; // by block, among those of its line and site; the index plus 1, or 0
    uint32_t value;
    uint8_t access, flag, stored;
} Footprint;

// Begins zeroed.
typedef struct Grid {
    ARRAY(Footprint) footprints;
    Map lists;
    bool has_writes;
    bool is_full; // some were left out
} Grid;

bool grid_add(Grid *grid, uint32_t launch, uint64_t block, const Event *event) MUST_CHECK;
// Adds the clashes between blocks, which are undecided if there are `doubts`, and empties the grid.
bool grid_conclude(Grid *grid, const InstrTrace *trace, Doubts doubts, Clashes *into) MUST_CHECK;
void grid_free(Grid *grid);
