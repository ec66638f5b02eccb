#include "cli/part_options.h"
#include "cli/run_analysis.h"

static int run(const Arguments *arguments) {
    return run_analysis(arguments, (AnalysisRun){"idle"});
}

const Command IDLE_COMMAND = {
    "analyze idle",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show why devices were idle, and what the host did meanwhile",
    {PART_OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json --device 0",
};
