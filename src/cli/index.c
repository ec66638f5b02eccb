#include "timeline/index/index.h"
#include "cli/run_analysis.h"

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "Write the index of one trace to FILE instead of TRACE.wsi"},
    {"json", 0, OPTION_FLAG, NULL, "Say what was written as JSON"},
    {0},
};

static ws_result *index_file(Inputs *inputs, InputFile file, const char *output, int *status) {
    ws_error error;
    inputs->options.companion = file.companion;
    progress_begin(&inputs->progress, file.path);
    ws_result *result = ws_index(file.path, output, &inputs->options, &error);
    progress_end(&inputs->progress);
    if (!result) *status = console_error(&error);
    return result ? admit_result(inputs, result, status) : NULL;
}

static int describe(const Arguments *arguments, const ws_result *result) {
    ws_render_options options = {.size = sizeof options};
    console_fit(&options, true);
    options.flags &= ~(uint64_t)WS_RENDER_COLOR;
    Buffer text = {0};
    text.data = ws_result_render(result, option_given(arguments, "json") ? WS_OUTPUT_JSON : WS_OUTPUT_TEXT, &options,
                                 &text.length, NULL);
    return text.data ? print_and_free(&text) : console_no_memory();
}

static int index_all(const Arguments *arguments, Inputs *inputs) {
    const char *output = option_text(arguments, "output", NULL);
    const InputFile *files = inputs->files.items;
    if (output && inputs->files.count > 1 && !files[0].companion && !files[0].is_companion)
        return usage_error("index", "-o names one index, and there are several traces.");
    if (refuses_output(inputs, output)) return EXIT_FAILED;
    int status = EXIT_RAN;
    ws_result *all = NULL;
    for (const InputFile *file = files; file < files + inputs->files.count; file++) {
        if (file->is_companion || (file->is_from_folder && text_ends(text_of(file->path), INDEX_SUFFIX))) continue;
        ws_result *result = index_file(inputs, *file, output, &status);
        if (!all)
            all = result;
        else if (result && !ws_result_append(all, result, NULL))
            status = console_no_memory();
    }
    int shown = all && !(output && !strcmp(output, "-")) ? describe(arguments, all) : EXIT_RAN;
    ws_result_free(all);
    return MAX(status, shown);
}

static int run(const Arguments *arguments) {
    Inputs inputs;
    int status = inputs_gather(&inputs, arguments, WS_TIMELINE, EXIT_FAILED);
    if (status == EXIT_RAN) status = index_all(arguments, &inputs);
    inputs_free(&inputs);
    return status;
}

const Command INDEX_COMMAND = {
    "index",
    "TRACE...",
    1,
    SIZE_MAX,
    "Write TRACE.wsi, from which every later command answers at once",
    {OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json",
};
