// Running an analysis on a trace.
#include <stdlib.h>

#include "timeline/formats/nvml_log.h"
#include "trace/trace.h"

static void add_input(const ws_trace *trace, uint64_t records, const Damage *damage, ws_result *result) {
    const Format *format = trace->format;
    Input input = {text_of(trace->path), format->name, format->title, compression_name(trace->compression),
                   format_kind(format),  records};
    result_add_input(result, input, damage);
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
    if (analysis->needs_flaws && !trace->options.checks_fields) {
        trace->options.checks_fields = true;
        if (trace->can_reopen) trace_drop_timeline(trace);
    }
    bool has_samples = !options->nvml_log || nvml_log_read(options->nvml_log, &gpus, &log_damage, error);
    Timeline *timeline = has_samples ? trace_timeline(trace, error) : NULL;
    Request request = {options->flags & WS_ANALYZE_SHOW_ALL,
                       gpus.items,
                       gpus.count,
                       options->nvml_indexes,
                       options->nvml_index_count,
                       options->nvml_baseline};
    for (size_t i = 0; timeline && i < MOST_PASSES && analysis->timeline[i]; i++)
        result->failed |= !analysis->timeline[i](timeline, &request, result);
    note_bad_samples(&log_damage, options->nvml_log, result);
    if (timeline) add_input(trace, timeline->records, &timeline->damage, result);
    ARRAY_FREE(gpus);
}

static void analyze_instructions(ws_trace *trace, const Analysis *analysis, ws_result *result, ws_error *error) {
    const InstrPass *const *passes = analysis->instructions;
    void *states[MOST_PASSES];
    size_t count = 0;
    for (; count < MOST_PASSES && passes[count] && !result->failed; count++) {
        states[count] = calloc(1, passes[count]->state_size);
        result->failed |= !states[count];
    }
    InstrTrace model = {0};
    bool is_read = !result->failed && trace_feed(trace, &model, passes, states, count, error);
    for (size_t i = 0; i < count; i++) {
        if (is_read) result->failed |= !passes[i]->finish(states[i], &model, result);
        if (states[i]) passes[i]->release(states[i]);
        free(states[i]);
    }
    add_input(trace, model.records, &model.damage, result);
    instr_trace_free(&model);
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
