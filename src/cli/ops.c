#include "cli/part_options.h"
#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"by-shape", 0, OPTION_FLAG, NULL, "Tell an operator's input shapes apart"},
    {0},
};

static int run(const Arguments *arguments) {
    return run_analysis(
        arguments,
        (AnalysisRun){"ops", .options.flags = option_given(arguments, "by-shape") ? WS_ANALYZE_BY_SHAPE : 0});
}

const Command OPS_COMMAND = {
    "analyze ops",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show host and device time by operator",
    {OPTIONS, PART_OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json --by-shape --step 1",
};
