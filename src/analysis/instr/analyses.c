// The analyses of an instruction trace. They share their passes.
#include "analysis/instr/passes.h"

const Analysis ACCESSES_ANALYSIS = {
    "accesses",
    "Find uncoalesced accesses, bank conflicts and wrong addresses",
    "kernel.ndjson.zst --cubin kernel.cubin",
    .instructions = {&ACCESS_COSTS, &LOCAL_TRAFFIC, &ADDRESS_FAULTS},
};

const Analysis DIVERGENCE_ANALYSIS = {
    "divergence",
    "Show idle lanes, where warps split, and uneven work",
    "kernel.ndjson.zst --csv instructions",
    .instructions = {&DIVERGENCE},
};

const Analysis DATA_RACE_ANALYSIS = {
    "data-race",
    "Find races, missing fences and uninitialised reads",
    "kernel.ndjson.zst --fail-on error",
    .instructions = {&DATA_RACES},
};

const Analysis HANG_ANALYSIS = {
    "hang",
    "Show where each warp was at the end, and why it is stuck",
    "kernel.ndjson.zst",
    .instructions = {&HANG_STATES},
};

const Analysis VALUES_ANALYSIS = {
    "values",
    "Find where NaNs and infinities arise, and if they are stored",
    "kernel.ndjson.zst",
    .instructions = {&BAD_VALUES},
};

const Analysis KERNEL_ANALYSIS = {
    "kernel",
    "Run every diagnosis of a kernel in one reading",
    "kernel.ndjson.zst --top 5",
    .instructions = {&INSTRUCTION_MIX, &KERNEL_RESOURCES, &ACCESS_COSTS, &LOCAL_TRAFFIC, &ADDRESS_FAULTS, &DIVERGENCE,
                     &DATA_RACES, &HANG_STATES, &BAD_VALUES},
};

const Analysis HISTOGRAM_ANALYSIS = {
    "histogram",
    "Count each warp's instructions between its reads of the clock",
    "kernel.ndjson --csv regions",
    .instructions = {&REGION_HISTOGRAM},
};
