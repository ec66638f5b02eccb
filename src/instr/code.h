// A kernel's whole code, as its header lists it. It also has what left no record, such as a branch that was not taken.
#pragma once

#include "instr/instr.h"

enum { INSTRUCTION_BYTES = 16 };

typedef struct Code {
    const InstrTrace *trace;
    const Kernel *kernel;
} Code;

// The CODE_* that one instruction brings.
unsigned code_traits(const Sass *sass);
// The index of a site's instruction, or NONE if the header does not have it there.
uint32_t code_of_site(const InstrTrace *trace, uint32_t site, Code *code);
// NULL beyond the end.
const Sass *code_at(Code code, uint32_t index);
// The index that a direct branch goes to, or NONE.
uint32_t branch_target(const Sass *sass);
bool branch_is_conditional(const Sass *sass);

// Whether a load or atomic is in a short loop that reads one address again and again, and writes nothing else.
bool code_polls(Code code, uint32_t index);
// Whether a load fetches the first guess for a compare-and-swap, as in atomicAdd of a float in shared memory.
bool code_feeds_swap(Code code, uint32_t index);
