#include "trace/trace.h"

#include <stdlib.h>

#include "record/folder.h"
#include "timeline/formats/chrome.h"
#include "timeline/formats/chrome_export.h"
#include "timeline/formats/event_database.h"
#include "timeline/formats/readers.h"

const char *ws_version(void) {
    return WARPSIGHT_VERSION;
}

static bool open_companion(ws_trace *trace, const char *path, ws_error *error) {
    if (trace->format != &FORMATS[FORMAT_TORCHTRACER])
        return FAIL(error, WS_ERROR_ARGUMENT, "only torchtracer's cpu.db takes a companion");
    Source *source = source_open(path, error);
    const Format *format = source ? format_detect(source, path, &trace->companion, error) : NULL;
    source_close(source);
    if (format != &FORMATS[FORMAT_NVPROF]) error_set(error, WS_ERROR_FORMAT, "not an nvprof database");
    error_name_file(error, path);
    return error->status == WS_OK;
}

static bool prepare(ws_trace *trace, const char *path, const ws_open_options *given, ws_error *error) {
    ws_open_options options;
    if (!options_copy(&options, sizeof options, given, error)) return false;
    trace->options = read_options_from(&options);
    trace->communication_patterns = options.communication_patterns;
    trace->cubin = options.cubin;
    trace->disassemble = options.disassemble;
    trace->disassemble_context = options.disassemble_context;
    trace->path = strdup(path);
    if (!trace->path) return fail_memory(error);
    trace->compression = trace->source->compression;
    trace->can_reopen =
        trace->source->file ? trace->source->file->is_regular && strcmp(path, "-") != 0 : is_spool_folder(path);
    trace->options.reads_details = options.flags & WS_OPEN_DETAILS || !trace->can_reopen;
    trace->format = format_detect(trace->source, path, &trace->database, error);
    return trace->format && (!options.companion || open_companion(trace, options.companion, error));
}

ws_trace *trace_of_source(Source *source, const char *path, const ws_open_options *options, ws_error *error) {
    ws_trace *trace = calloc(1, sizeof *trace);
    if (!trace) {
        source_close(source);
        fail_memory(error);
        return NULL;
    }
    trace->source = source;
    if (prepare(trace, path, options, error)) return trace;
    ws_trace_close(trace);
    return NULL;
}

ws_trace *ws_trace_open(const char *path, const ws_open_options *options, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    Source *source = source_open_trace(path, error);
    ws_trace *trace = source ? trace_of_source(source, path, options, error) : NULL;
    error_name_file(error, path);
    return trace;
}

ws_kind ws_trace_kind(const ws_trace *trace) {
    return format_kind(trace->format);
}

const char *ws_trace_format(const ws_trace *trace) {
    return trace->format->name;
}

void trace_drop_timeline(ws_trace *trace) {
    if (trace->timeline) timeline_free(trace->timeline);
    free(trace->timeline);
    trace->timeline = NULL;
}

void trace_require(ws_trace *trace, bool needs_flaws, bool needs_details) {
    ReadOptions *options = &trace->options;
    // Only the reader of Chrome events leaves details out.
    bool lacks_details =
        needs_details && !options->reads_details && !trace->format->load && !trace->format->load_database;
    if (trace->can_reopen && (lacks_details || (needs_flaws && !options->checks_fields))) trace_drop_timeline(trace);
    options->checks_fields |= needs_flaws;
    options->reads_details |= needs_details;
}

void ws_trace_close(ws_trace *trace) {
    if (!trace) return;
    trace_drop_timeline(trace);
    database_close(&trace->database);
    database_close(&trace->companion);
    source_close(trace->source);
    free(trace->path);
    free(trace);
}

Source *trace_take_source(ws_trace *trace, ws_error *error) {
    Source *source = trace->source;
    trace->source = NULL;
    if (!source && trace->can_reopen) return source_open_trace(trace->path, error);
    if (!source)
        error_set(error, WS_ERROR_ARGUMENT, "this needs two readings, and a pipe allows one; save it to a file first");
    return source;
}

// For a format that holds Chrome events.
static Source *own_events(ws_trace *trace, ws_error *error) {
    return trace->database.handle ? event_database_read(&trace->database, error) : trace_take_source(trace, error);
}

static bool load(ws_trace *trace, Timeline *timeline, ws_error *error) {
    const Format *format = trace->format;
    const ReadOptions *options = &trace->options;
    database_watch(&trace->companion, options->progress, options->progress_context);
    if (format->load_database) database_watch(&trace->database, options->progress, options->progress_context);
    if (trace->companion.handle && !nvprof_load(&trace->companion, timeline, error)) return false;
    if (format->load_database) return format->load_database(&trace->database, timeline, error);
    Source *source = format->load ? trace_take_source(trace, error) : own_events(trace, error);
    if (source && format->load) {
        source->progress = options->progress;
        source->progress_context = options->progress_context;
    }
    bool ok = source && (format->load ? format->load(source, timeline, error)
                                      : chrome_load(source, &trace->options, timeline, error));
    source_close(source);
    return ok;
}

Timeline *trace_timeline(ws_trace *trace, ws_error *error) {
    if (trace->timeline) return trace->timeline;
    trace->timeline = malloc(sizeof(Timeline));
    if (trace->timeline && timeline_init(trace->timeline) && load(trace, trace->timeline, error) &&
        timeline_finish(trace->timeline, trace->communication_patterns))
        return trace->timeline;
    fail_memory(error); // unless the cause is already set
    trace_drop_timeline(trace);
    return NULL;
}

Source *trace_events(ws_trace *trace, Damage *damage, ws_error *error) {
    if (!trace->format->load && !trace->format->load_database) return own_events(trace, error);
    const Timeline *timeline = trace_timeline(trace, error);
    if (timeline && damage) damage_merge(damage, &timeline->damage, 0);
    return timeline ? chrome_export(timeline, error) : NULL;
}

bool trace_load_events(ws_trace *trace, Timeline *timeline, ws_error *error) {
    Source *source = timeline_init(timeline) ? trace_events(trace, NULL, error) : NULL;
    bool ok = source && chrome_load(source, &trace->options, timeline, error) && timeline_finish(timeline, NULL);
    source_close(source);
    return ok || fail_memory(error);
}
