#include "cli/run_analysis.h"

#include <stdlib.h>

#include "analysis/analysis.h"

const Option RESULT_OPTIONS[] = {
    {"json", 0, OPTION_FLAG, NULL, "Write every table as JSON"},
    {"csv", 0, OPTION_TEXT, "TABLE", "Write one table as CSV"},
    {"top", 0, OPTION_POSITIVE, "N", "Rows of each table (default: a screenful; all in JSON and CSV)"},
    {"output", 'o', OPTION_TEXT, "FILE", "Write to FILE instead of standard output"},
    {"fail-on", 0, OPTION_CHOICE, "warning|error", "Exit 1 if there is a finding that severe"},
    {0},
};

// NULL, with `*status` set unless the file was only passed over.
static ws_result *analyze_file(Inputs *inputs, InputFile file, const AnalysisRun *run, int *status) {
    ws_error error;
    progress_begin(&inputs->progress, file.path);
    inputs->options.companion = file.companion;
    ws_trace *trace = ws_trace_open(file.path, &inputs->options, &error);
    ws_result *result = trace ? ws_trace_analyze_with(trace, run->name, &run->options, &error) : NULL;
    ws_trace_close(trace);
    progress_end(&inputs->progress);
    if (!result) {
        // Some JSON shows itself to be no trace only when it is read.
        if (file.is_from_folder && !is_named_as_trace(file.path) && error.status == WS_ERROR_FORMAT)
            console_say("Note: ", "left out %s", error.message);
        else
            *status = console_error(&error);
        return NULL;
    }
    for (size_t i = 0; i < ws_result_warning_count(result); i++)
        console_warning(file.path, ws_result_warning_message(result, i));
    if (!inputs->is_strict || !ws_result_warning_count(result)) return result;
    *status = report_strict_failure(file.path);
    ws_result_free(result);
    return NULL;
}

static int analyze_inputs(Inputs *inputs, const AnalysisRun *run, ws_result **result) {
    int status = EXIT_RAN;
    *result = NULL;
    for (size_t i = 0; i < inputs->files.count; i++) {
        if (inputs->files.items[i].is_companion) continue;
        ws_result *next = analyze_file(inputs, inputs->files.items[i], run, &status);
        if (!*result)
            *result = next;
        else if (next && !ws_result_append(*result, next, NULL))
            status = console_no_memory();
    }
    if (*result || status != EXIT_RAN) return status;
    console_say("Error: ", "none of the files is a trace");
    return EXIT_FAILED;
}

static bool fails_gate(const Arguments *arguments, const ws_result *result) {
    int choice = option_choice(arguments, "fail-on", -1);
    for (size_t i = 0; choice >= 0 && i < ws_result_finding_count(result); i++)
        if ((int)ws_result_finding_severity(result, i) >= WS_SEVERITY_WARNING + choice) return true;
    return false;
}

int show_result(const Arguments *arguments, const Inputs *inputs, const ws_result *result) {
    const char *path = option_text(arguments, "output", "-");
    ws_render_options options = {.size = sizeof options,
                                 .table = option_text(arguments, "csv", NULL),
                                 .top = (size_t)option_integer(arguments, "top", 0)};
    console_fit(&options, !strcmp(path, "-"));
    ws_output output = options.table                     ? WS_OUTPUT_CSV
                       : option_given(arguments, "json") ? WS_OUTPUT_JSON
                                                         : WS_OUTPUT_TEXT;
    ws_error error;
    Buffer text = {0};
    text.data = ws_result_render(result, output, &options, &text.length, &error);
    if (!text.data)
        return error.status == WS_ERROR_ARGUMENT ? usage_error(arguments->command->name, "%s", error.message)
                                                 : console_error(&error);
    int status = write_output(inputs, path, &text);
    free(text.data);
    return status == EXIT_RAN && fails_gate(arguments, result) ? EXIT_FAILED : status;
}

int run_analysis(const Arguments *arguments, AnalysisRun run) {
    run.options.size = sizeof run.options;
    if (option_given(arguments, "json") && option_given(arguments, "csv"))
        return usage_error(arguments->command->name, "Give --json or --csv, not both.");
    const Analysis *analysis = analysis_find(run.name);
    int kind = !analysis->timeline[0] ? WS_INSTRUCTIONS : !analysis->instructions[0] ? WS_TIMELINE : ANY_KIND;
    Inputs inputs;
    ws_result *result = NULL;
    int status = inputs_gather(&inputs, arguments, kind, EXIT_FAILED);
    inputs.options.communication_patterns = run.communication_patterns;
    inputs.side_file = run.options.nvml_log;
    if (status == EXIT_RAN) status = analyze_inputs(&inputs, &run, &result);
    int shown = result ? (run.show ? run.show : show_result)(arguments, &inputs, result) : EXIT_RAN;
    ws_result_free(result);
    inputs_free(&inputs);
    return MAX(status, shown);
}
