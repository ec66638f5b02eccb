#include "cli/run_analysis.h"
#include "compat/sanitizer/problems.h"

static ws_result *read_logs(const Arguments *arguments, Inputs *inputs, const ws_analyze_options *options,
                            int *status) {
    (void)options;
    ws_error error = {WS_OK};
    Problems problems = {0};
    ws_result *result = result_new("sanitizer", &error);
    bool ok = result;
    for (size_t i = 0; ok && i < arguments->operands.count; i++) {
        const char *path = arguments->operands.items[i];
        // Listed, so that no output is written over it.
        ok = (ARRAY_ADD(inputs->files, (InputFile){path}) || fail_memory(&error)) &&
             sanitizer_read_log(path, &problems, result, &error);
    }
    if (ok) sanitizer_describe(&problems, result);
    problems_free(&problems);
    if (!ok) ws_result_free(result);
    result = ok ? result_check(result, &error) : NULL;
    if (!result) *status = console_error(&error);
    return result;
}

static int run(const Arguments *arguments) {
    return run_joint_analysis(arguments, (ws_analyze_options){0}, read_logs);
}

const Command SANITIZER_LOGS_COMMAND = {
    "analyze sanitizer",
    "LOG...",
    1,
    SIZE_MAX,
    "Group Compute Sanitizer's reports into findings",
    {RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "logs/memcheck.log --json",
};
