#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"communication", 0, OPTION_TEXT, "TEXT", "Also count kernels whose names hold TEXT as communication (repeatable)"},
    {0},
};

static int run(const Arguments *arguments) {
    ARRAY(const char *) patterns = {0};
    if (!ARRAY_EXTEND(patterns, arguments->options.count + 1)) return console_no_memory();
    for (size_t i = 0, count = 0; i < arguments->options.count; i++)
        if (arguments->options.items[i].option == OPTIONS) patterns.items[count++] = arguments->options.items[i].value;
    int status = run_analysis(arguments, "summary", patterns.items, show_result);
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
