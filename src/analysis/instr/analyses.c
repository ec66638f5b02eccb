// The analyses of an instruction trace. They share their passes.
#include "analysis/instr/passes.h"

const Analysis ACCESSES_ANALYSIS = {
    "accesses",
    "Find uncoalesced accesses, bank conflicts and wrong addresses",
    "kernel.ndjson.zst --cubin kernel.cubin",
    .traits = ANALYSIS_GIVES_VERDICTS,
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
    .traits = ANALYSIS_GIVES_VERDICTS,
    .instructions = {&DATA_RACES},
};

const Analysis HANG_ANALYSIS = {
    "hang",
    "Show why a kernel's warps are stuck, or which rank hung a job",
    "kernel.ndjson.zst",
    .traits = ANALYSIS_TAKES_DUMPS,
    .instructions = {&HANG_STATES},
};

const Analysis VALUES_ANALYSIS = {
    "values",
    "Find where NaNs and infinities arise, and if they are stored",
    "kernel.ndjson.zst",
    .traits = ANALYSIS_GIVES_VERDICTS,
    .instructions = {&BAD_VALUES},
};

const Analysis KERNEL_ANALYSIS = {
    "kernel",
    "Run every diagnosis of a kernel in one reading",
    "kernel.ndjson.zst --top 5",
    .traits = ANALYSIS_GIVES_VERDICTS,
    .instructions = {&INSTRUCTION_MIX, &KERNEL_RESOURCES, &ACCESS_COSTS, &LOCAL_TRAFFIC, &ADDRESS_FAULTS, &DIVERGENCE,
                     &DATA_RACES, &HANG_STATES, &BAD_VALUES},
};

const Analysis HISTOGRAM_ANALYSIS = {
    "histogram",
    "Count each warp's instructions between its reads of the clock",
    "kernel.ndjson --csv regions",
    .instructions = {&REGION_HISTOGRAM},
};
