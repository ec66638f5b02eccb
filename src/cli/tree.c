#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"show-all", 0, OPTION_FLAG, NULL, "Fold nothing"},
    {0},
};

static int run(const Arguments *arguments) {
    return run_analysis(
        arguments,
        (AnalysisRun){"tree", .options.flags = option_given(arguments, "show-all") ? WS_ANALYZE_SHOW_ALL : 0});
}

const Command TREE_COMMAND = {
    "tree",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show the merged call tree, from Python frames down to kernels",
    {OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json --show-all",
};
