// Which lanes of a recorded register hold a NaN or an infinity.
#pragma once

#include "instr/operands.h"

typedef enum BadKind { BAD_INFINITY, BAD_NAN, BAD_KINDS } BadKind;

typedef struct BadLanes {
    uint32_t of[BAD_KINDS];
    uint32_t negative;
} BadLanes;

// `low` is the position of a double's low word, or NONE. `halves` matters for the 16-bit types.
BadLanes bad_lanes(const Registers *registers, uint32_t position, uint32_t low, NumberType type, unsigned halves,
                   uint32_t mask);
// "f32"
const char *number_type_name(NumberType type);

static inline uint32_t any_bad(BadLanes lanes) {
    return lanes.of[BAD_INFINITY] | lanes.of[BAD_NAN];
}
