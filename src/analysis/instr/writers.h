// Which instruction last wrote each of a warp's registers, lane by lane.
#pragma once

#include "instr/operands.h"

enum { KEPT_WRITES = 4 };

// The latest first. No lane is in two of them.
typedef struct RegisterWrites {
    struct {
        uint32_t site, lanes;
    } of[KEPT_WRITES];
    uint8_t types[KEPT_WRITES]; // each a NumberType
} RegisterWrites;

// Uniform registers have an array of their own, since a kernel uses only the first few of each kind. Begins zeroed.
typedef struct Writers {
    ARRAY(RegisterWrites) by_kind[2];
} Writers;

// `types` are those of a result's even and odd registers.
bool writers_note(Writers *writers, const Operands *operands, uint32_t site, uint32_t mask,
                  const uint8_t types[2]) MUST_CHECK;
// NULL if none is known.
const RegisterWrites *writers_of(const Writers *writers, unsigned number);
// NONE if it is not known.
uint32_t writers_find(const Writers *writers, unsigned number, unsigned lane);
void writers_free(Writers *writers);
