#include "cli/run_analysis.h"

enum { MOST_DEVICES = 256 };

static const Option OPTIONS[] = {
    {"nvml", 0, OPTION_TEXT, "LOG", "Compare each device's peak with this CSV log of nvidia-smi"},
    {"nvml-baseline", 0, OPTION_INTEGER, "MIB",
     "Memory in the log that is not the job's (default: none, or its lowest sample)"},
    {"nvml-gpus", 0, OPTION_TEXT, "I,J", "The log's index for each device, as in CUDA_VISIBLE_DEVICES"},
    {0},
};

static int show(const Arguments *arguments, const Inputs *inputs, const ws_result *result) {
    int status = show_result(arguments, inputs, result);
    for (size_t i = 0; i < ws_result_finding_count(result); i++)
        if (ws_result_finding_severity(result, i) == WS_SEVERITY_ERROR) status = MAX(status, EXIT_FAILED);
    return status;
}

static int run(const Arguments *arguments) {
    int64_t indexes[MOST_DEVICES], baseline = option_integer(arguments, "nvml-baseline", 0);
    ws_analyze_options options = {.nvml_log = option_text(arguments, "nvml", NULL),
                                  .nvml_baseline = baseline > 0 ? MIN(baseline, INT32_MAX) << 20
                                                   : option_given(arguments, "nvml-baseline") ? -1
                                                                                              : 0,
                                  .nvml_indexes = indexes};
    const char *list = option_text(arguments, "nvml-gpus", NULL);
    if (baseline < 0) return usage_error("lint", "Invalid value for '--nvml-baseline': it cannot be negative.");
    if (!options.nvml_log && list) return usage_error("lint", "--nvml-gpus requires --nvml.");
    for (Text rest = list ? text_of(list) : (Text){0}, index; text_split(&rest, ',', &index);)
        if (options.nvml_index_count == MOST_DEVICES ||
            !text_to_int(text_trim(index), &indexes[options.nvml_index_count++]))
            return usage_error("lint", "Invalid value for '--nvml-gpus': '%s' is not a list of numbers.", list);
    return run_analysis(arguments, (AnalysisRun){"lint", .options = options, .show = show});
}

const Command LINT_COMMAND = {
    "lint",
    "TRACE...",
    1,
    SIZE_MAX,
    "Check a timeline's structure, order and allocations",
    {OPTIONS, RESULT_OPTIONS, READING_OPTIONS},
    run,
    .example = "trace.json --nvml smi.csv",
};
