#include "cli/disassemble.h"
#include "cli/run_analysis.h"

static int run(const Arguments *arguments) {
    return run_analysis(arguments, (AnalysisRun){"summary"});
}

const Command SUMMARY_COMMAND = {
    "summary",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show where the time went, or what a kernel executed",
    {RESULT_OPTIONS, CLASS_OPTIONS, SOURCE_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json.gz",
};
