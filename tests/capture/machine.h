// A made-up GPU. Host threads act out the warps of a script (see script.py) and call the real probes.
#pragma once

#include "capture.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_CALLEES = 8 };

typedef struct MachineFunction {
    FunctionCode code;
    size_t callees[MOST_CALLEES], callee_count;
} MachineFunction;

// A line of the script that is for the machine's user, as in "launch 0 2 1 1 64 1 1".
typedef struct MachineOrder {
    char verb[64];
    size_t function;
    uint32_t grid[3], block[3];
} MachineOrder;

void machine_require(bool holds, const char *what);
// Reads standard input up to the next order. False at its end.
bool machine_next_order(MachineOrder *order);
const MachineFunction *machine_function(size_t index);
void machine_insert(size_t function, size_t instruction, const ProbeCall *call);
// Runs the warps that have been read since the last run. False if one of them faulted.
bool machine_run(bool is_instrumented, uint64_t launch);
// Gives the bytes of a TMA handle back as "desc_raw".
TmaDecoder machine_decode_tma;

#ifdef __cplusplus
}
#endif
