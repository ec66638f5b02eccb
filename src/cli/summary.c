#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"communication", 0, OPTION_TEXT, "TEXT", "Also count kernels whose names hold TEXT as communication (repeatable)"},
    {0},
};

static int run(const Arguments *arguments) {
    OptionValues patterns = {0};
    if (!option_values(arguments, "communication", &patterns)) return console_no_memory();
    int status = run_analysis(arguments, (AnalysisRun){"summary", patterns.items});
    ARRAY_FREE(patterns);
    return status;
}

const Command SUMMARY_COMMAND = {
    "summary",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show where the time went, or what a kernel executed",
    {RESULT_OPTIONS, OPTIONS, READING_OPTIONS},
    run,
};
