#include "cli/part_options.h"
#include "cli/run_analysis.h"

static int run(const Arguments *arguments) {
    return run_analysis(arguments, (AnalysisRun){"critical-path"});
}

const Command CRITICAL_PATH_COMMAND = {
    "analyze critical-path",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show the chain of work and waits that set the length of the run",
    {PART_OPTIONS, CLASS_OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json --step 1",
};
