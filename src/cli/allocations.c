#include "cli/run_analysis.h"

static int run(const Arguments *arguments) {
    return run_analysis(arguments, (AnalysisRun){"allocations"});
}

const Command ALLOCATIONS_COMMAND = {
    "analyze allocations",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show each device's peak memory, who held it and what was never freed",
    {RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "snapshot.pickle",
};
