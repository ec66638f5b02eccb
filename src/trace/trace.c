#include "trace/trace.h"

#include <stdlib.h>

#include "instr/formats/cutracer.h"

const char *ws_version(void) {
    return WARPSIGHT_VERSION;
}

static bool open_trace(ws_trace *trace, const char *path, const ws_open_options *given, ws_error *error) {
    ws_open_options options;
    if (!options_copy(&options, sizeof options, given, error)) return false;
    trace->options = read_options_from(&options);
    trace->communication_patterns = options.communication_patterns;
    trace->path = strdup(path);
    if (!trace->path) return fail_memory(error);
    trace->source = source_open(path, error);
    if (!trace->source) return false;
    trace->compression = trace->source->compression;
    trace->can_reopen = trace->source->file->is_regular && strcmp(path, "-") != 0;
    trace->format = format_detect(trace->source, path, error);
    return trace->format != NULL;
}

ws_trace *ws_trace_open(const char *path, const ws_open_options *options, ws_error *error) {
    if (error) error->status = WS_OK;
    ws_trace *trace = calloc(1, sizeof *trace);
    if (trace ? open_trace(trace, path, options, error) : fail_memory(error)) return trace;
    error_name_file(error, path);
    ws_trace_close(trace);
    return NULL;
}

ws_kind ws_trace_kind(const ws_trace *trace) {
    return trace->format->kind;
}

const char *ws_trace_format(const ws_trace *trace) {
    return trace->format->name;
}

static void drop_timeline(ws_trace *trace) {
    if (trace->timeline) timeline_free(trace->timeline);
    free(trace->timeline);
    trace->timeline = NULL;
}

void ws_trace_close(ws_trace *trace) {
    if (!trace) return;
    drop_timeline(trace);
    source_close(trace->source);
    free(trace->path);
    free(trace);
}

// For the caller to close.
static Source *take_source(ws_trace *trace, ws_error *error) {
    Source *source = trace->source;
    trace->source = NULL;
    if (!source && trace->can_reopen) return source_open(trace->path, error);
    if (!source) error_set(error, WS_ERROR_ARGUMENT, "a pipe can be read only once");
    return source;
}

Timeline *trace_timeline(ws_trace *trace, ws_error *error) {
    if (trace->timeline) return trace->timeline;
    Source *source = take_source(trace, error);
    trace->timeline = source ? malloc(sizeof(Timeline)) : NULL;
    bool ok = trace->timeline && timeline_init(trace->timeline) &&
              trace->format->load(source, &trace->options, trace->timeline, error) &&
              timeline_finish(trace->timeline, trace->communication_patterns);
    source_close(source);
    if (ok) return trace->timeline;
    fail_memory(error); // unless the cause is already set
    drop_timeline(trace);
    return NULL;
}

bool trace_feed(ws_trace *trace, InstrTrace *model, const InstrPass *const *passes, void *const *states, size_t count,
                ws_error *error) {
    Source *source = take_source(trace, error);
    InstrReader *reader = source ? cutracer_open(source, trace->format->syntax, &trace->options, model, error) : NULL;
    for (InstrBatch batch; error->status == WS_OK && cutracer_next(reader, &batch, error);)
        for (size_t i = 0; i < count; i++)
            if (!passes[i]->feed(states[i], model, batch)) fail_memory(error);
    cutracer_close(reader);
    source_close(source);
    return error->status == WS_OK;
}
