#include "compat/cutracer/compare.h"

#include "cli/inputs.h"

static const Option OPTIONS[] = {
    {"deep", 0, OPTION_FLAG, NULL, "Also compare the order of the records and their values"},
    {"quiet", 'q', OPTION_FLAG, NULL, "Print nothing; only set the exit status"},
    {"json", 0, OPTION_FLAG, NULL, "Write the result as JSON"},
    {0},
};

static int compare(const Arguments *arguments, Inputs *inputs) {
    const char *const *paths = arguments->operands.items;
    ReadOptions options = read_options_from(&inputs->options);
    options.progress = NULL; // two reads in step would fight over the one line
    ws_error error = {WS_OK};
    Comparison comparison;
    Buffer out = {0};
    int status = compare_traces(paths, &options, option_given(arguments, "deep"), 0, &comparison, &error)
                     ? EXIT_RAN
                     : console_error(&error);
    if (status == EXIT_RAN && !option_given(arguments, "quiet")) {
        if (option_given(arguments, "json"))
            comparison_as_json(&comparison, &out);
        else
            comparison_as_text(&comparison, paths, &out);
        status = write_output(inputs, NULL, &out);
    }
    if (comparison.differences.texts.count) status = EXIT_FAILED;
    messages_free(&comparison.differences);
    buffer_free(&out);
    return status;
}

static int run(const Arguments *arguments) {
    Inputs inputs;
    int status = inputs_gather(&inputs, arguments, WS_INSTRUCTIONS, EXIT_USAGE);
    if (status == EXIT_RAN) status = compare(arguments, &inputs);
    inputs_free(&inputs);
    return status;
}

const Command COMPARE_COMMAND = {
    "compare",
    "TEXT_TRACE NDJSON_TRACE",
    2,
    2,
    "Check that a text trace and an NDJSON trace hold the same records",
    {OPTIONS, READING_OPTIONS},
    run,
    .example = "kernel.log kernel.ndjson",
};
