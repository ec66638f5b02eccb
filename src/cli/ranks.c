#include <stdlib.h>

#include "cli/part_options.h"
#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"save", 0, OPTION_TEXT, "FILE", "Write the reduced ranks to FILE, to be compared with others later"},
    {0},
};

static char *reduce(Inputs *inputs, const ws_analyze_options *options, ws_error *error) {
    ARRAY(const char *) paths = {0};
    if (!ARRAY_EXTEND(paths, inputs->files.count)) {
        fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < paths.count; i++)
        paths.items[i] = inputs->files.items[i].path;
    progress_begin(&inputs->progress, "ranks");
    char *reduced = ws_ranks_reduce(paths.items, paths.count, &inputs->options, options, error);
    progress_end(&inputs->progress);
    ARRAY_FREE(paths);
    return reduced;
}

static ws_result *compare(const Arguments *arguments, Inputs *inputs, const ws_analyze_options *options, int *status) {
    inputs->keeps_unreadable = true;
    *status = inputs_add_operands(inputs, arguments, WS_TIMELINE, EXIT_FAILED);
    if (*status != EXIT_RAN) return NULL;
    ws_error error = {WS_OK};
    char *reduced = reduce(inputs, options, &error);
    const char *saved = option_text(arguments, "save", NULL);
    // Failures are saved too, so that whoever merges learns why a rank is missing.
    if (reduced && saved)
        *status = write_output_as(inputs, saved, (OutputOptions){.compression = compression_of_name(saved, NULL)},
                                  &(Buffer){reduced, strlen(reduced)});
    ws_result *result = reduced && !(saved && !strcmp(saved, "-")) ? ws_ranks_analyze(reduced, &error) : NULL;
    free(reduced);
    if (error.status != WS_OK) *status = console_error(&error);
    return result;
}

static int run(const Arguments *arguments) {
    return run_joint_analysis(arguments, (ws_analyze_options){0}, compare);
}

const Command RANKS_COMMAND = {
    "analyze ranks",
    "FOLDER | TRACE...",
    1,
    SIZE_MAX,
    "Compare the ranks of a job, and find the one that the others wait for",
    {OPTIONS, PART_OPTIONS, CLASS_OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "traces/",
};
