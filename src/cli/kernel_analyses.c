// The commands that diagnose a kernel. They differ only in their analysis, which is the second word of their name.
#include "cli/disassemble.h"
#include "cli/run_analysis.h"

static int run(const Arguments *arguments) {
    return run_analysis(arguments, (AnalysisRun){arguments->command->name + strlen("analyze ")});
}

// clang-format off
#define KERNEL_ANALYSIS(name, about, flags) \
    {"analyze " name, "TRACE...", 1, SIZE_MAX, about, {RESULT_OPTIONS, SOURCE_OPTIONS, READING_OPTIONS}, run, \
     .example = "kernel.ndjson.zst" flags}
// clang-format on

const Command ACCESSES_COMMAND =
    KERNEL_ANALYSIS("accesses", "Find uncoalesced accesses and bank conflicts", " --cubin kernel.cubin");
const Command DIVERGENCE_COMMAND =
    KERNEL_ANALYSIS("divergence", "Show idle lanes, where warps split, and uneven work", " --csv instructions");
const Command DATA_RACE_COMMAND = KERNEL_ANALYSIS("data-race", "Find races in shared memory", " --fail-on error");
const Command HANG_COMMAND = KERNEL_ANALYSIS("hang", "Show where each warp was at the end, and why it is stuck", "");
const Command VALUES_COMMAND = KERNEL_ANALYSIS("values", "Find the first NaN or infinity, and what wrote it", "");
const Command KERNEL_COMMAND = KERNEL_ANALYSIS("kernel", "Run every diagnosis of a kernel in one reading", " --top 5");
