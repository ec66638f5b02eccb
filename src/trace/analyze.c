// Running an analysis on a trace.
#include <stdlib.h>

#include "trace/trace.h"

static void add_input(const ws_trace *trace, uint64_t records, const Damage *damage, ws_result *result) {
    const Format *format = trace->format;
    Input input = {text_of(trace->path), format->name, format->title, compression_name(trace->compression),
                   format->kind,         records};
    result_add_input(result, input, damage);
}

static void analyze_timeline(ws_trace *trace, const Analysis *analysis, ws_result *result, ws_error *error) {
    Timeline *timeline = trace_timeline(trace, error);
    if (!timeline) return;
    for (size_t i = 0; i < MOST_PASSES && analysis->timeline[i]; i++)
        result->failed |= !analysis->timeline[i](timeline, result);
    add_input(trace, timeline->records, &timeline->damage, result);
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

static ws_result *analyze(ws_trace *trace, const char *name, ws_error *error) {
    const Analysis *analysis = analysis_find(name);
    bool is_timeline = trace->format->kind == WS_TIMELINE;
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
    if (result) (is_timeline ? analyze_timeline : analyze_instructions)(trace, analysis, result, error);
    return result_check(result, error);
}

ws_result *ws_trace_analyze(ws_trace *trace, const char *name, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    ws_result *result = analyze(trace, name, error);
    error_name_file(error, trace->path);
    return result;
}
