// Running an analysis on a trace.
#include <stdlib.h>

#include "timeline/formats/nvml_log.h"
#include "trace/instructions.h"

Input trace_as_input(const ws_trace *trace, uint64_t records) {
    const Format *format = trace->format;
    return (Input){text_of(trace->path), format->name, format->title, compression_name(trace->compression),
                   format_kind(format),  records};
}

bool options_choose_a_part(const ws_analyze_options *options) {
    return options->flags & (WS_ANALYZE_STEPS | WS_ANALYZE_DEVICE) || options->start_ns || options->end_ns;
}

bool trace_enter_part(ws_trace *trace, const ws_analyze_options *options, Part *part, ws_error *error) {
    bool has_steps = options->flags & WS_ANALYZE_STEPS, has_device = options->flags & WS_ANALYZE_DEVICE;
    if ((has_steps && (options->first_step < 0 || options->last_step < options->first_step)) ||
        (has_device && options->device < 0) || options->start_ns < 0 ||
        (options->end_ns && options->end_ns <= options->start_ns))
        return FAIL(error, WS_ERROR_ARGUMENT,
                    "steps, devices and times cannot be negative, and a range cannot end before it starts");
    PartChoice selection = {has_steps ? options->first_step : -1, has_steps ? options->last_step : -1,
                            has_device ? options->device : -1, options->start_ns, options->end_ns};
    Timeline *timeline = trace_timeline(trace, error);
    return timeline && (part_enter(part, timeline, selection) || fail_memory(error));
}

static void note_bad_samples(const Damage *damage, const char *path, ws_result *result) {
    for (DamageKind kind = 0; kind < DAMAGE_KINDS; kind++) {
        if (!(damage->kinds & BIT(kind))) continue;
        Buffer words = {0};
        damage_describe(damage, kind, &words);
        result_add_finding(result, (Finding){"nvml-log", WS_SEVERITY_WARNING}, "%s: %.*s", path,
                           TEXT_ARGS(buffer_view(&words)));
        buffer_free(&words);
    }
}

static void analyze_timeline(ws_trace *trace, const Analysis *analysis, const ws_analyze_options *options,
                             ws_result *result, ws_error *error) {
    GpuUses gpus = {0};
    Damage log_damage = {0};
    Part part;
    trace_require(trace, analysis->needs_flaws, analysis->needs_details);
    if ((!options->nvml_log || nvml_log_read(options->nvml_log, &gpus, &log_damage, error)) &&
        trace_enter_part(trace, options, &part, error)) {
        Request request = {.shows_all = options->flags & WS_ANALYZE_SHOW_ALL,
                           .is_by_shape = options->flags & WS_ANALYZE_BY_SHAPE,
                           .part = &part,
                           .gpus = gpus.items,
                           .gpu_count = gpus.count,
                           .gpu_indexes = options->nvml_indexes,
                           .gpu_index_count = options->nvml_index_count,
                           .baseline = options->nvml_baseline};
        for (size_t i = 0; i < MOST_PASSES && analysis->timeline[i]; i++)
            result->failed |= !analysis->timeline[i](part.timeline, &request, result);
        part_leave(&part);
        note_bad_samples(&log_damage, options->nvml_log, result);
        result_add_input(result, trace_as_input(trace, part.timeline->records), &part.timeline->damage);
    }
    ARRAY_FREE(gpus);
}

static ws_result *analyze(ws_trace *trace, const char *name, const ws_analyze_options *options, ws_error *error) {
    const Analysis *analysis = analysis_find(name);
    bool is_timeline = ws_trace_kind(trace) == WS_TIMELINE;
    if (!analysis) {
        error_set(error, WS_ERROR_ARGUMENT, "there is no analysis called '%s'", name);
        return NULL;
    }
    if (is_timeline ? !analysis->timeline[0] : !analysis->instructions[0]) {
        error_set(error, WS_ERROR_ARGUMENT, "`%s` needs %s, and this is a %s", name,
                  is_timeline ? "an instruction trace" : "a timeline", trace->format->title);
        return NULL;
    }
    if (options_choose_a_part(options) && !analysis->takes_selection) {
        error_set(error, WS_ERROR_ARGUMENT, "`%s` looks at the whole trace; `convert` can cut a part out first", name);
        return NULL;
    }
    ws_result *result = result_new(analysis->name, error);
    if (result && is_timeline) analyze_timeline(trace, analysis, options, result, error);
    if (result && !is_timeline) analyze_instructions(trace, analysis, result, error);
    return result_check(result, error);
}

ws_result *ws_trace_analyze(ws_trace *trace, const char *name, ws_error *error) {
    return ws_trace_analyze_with(trace, name, NULL, error);
}

ws_result *ws_trace_analyze_with(ws_trace *trace, const char *name, const ws_analyze_options *options,
                                 ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    ws_analyze_options known;
    ws_result *result = options_copy(&known, sizeof known, options, error) ? analyze(trace, name, &known, error) : NULL;
    error_name_file(error, trace->path);
    return result;
}
