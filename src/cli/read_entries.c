#include "cli/inputs.h"
#include "instr/formats/accelsim.h"
#include "record/folder.h"
#include "timeline/formats/chrome_lines.h"
#include "trace/trace.h"

typedef struct Reading {
    EntryReader *read;
    void *context;
    ReadOptions options;
    Damage damage;
    ws_error error;
} Reading;

static void read_timeline(Reading *reading, ws_trace *trace) {
    Source *events = trace_events(trace, &reading->damage, &reading->error);
    Source *lines = events ? chrome_as_lines(events, &reading->options, &reading->error) : NULL;
    if (lines)
        reading->read(reading->context, lines, &NDJSON_SYNTAX, &reading->options, &reading->damage, &reading->error);
    source_close(lines);
    source_close(events);
}

static void read_source(Reading *reading, Source *source, InputFile file, ws_open_options options, Takes takes) {
    const EntrySyntax *syntax =
        format_is_readable(source, file.path, &reading->error) ? format_entry_syntax(source) : NULL;
    if (syntax || (takes == TAKES_ALL_INSTRUCTIONS && accelsim_recognize(source_start(source)))) {
        reading->read(reading->context, source, syntax, &reading->options, &reading->damage, &reading->error);
        source_close(source);
        return;
    }
    options.companion = file.companion;
    ws_trace *trace = trace_of_source(source, file.path, &options, &reading->error);
    if (trace && ws_trace_kind(trace) == WS_INSTRUCTIONS)
        error_set(&reading->error, WS_ERROR_FORMAT,
                  "this command does not read an %s; `summary`, `analyze` and `diff` do", trace->format->title);
    else if (trace && takes == TAKES_TIMELINES)
        read_timeline(reading, trace);
    else if (trace)
        error_set(&reading->error, WS_ERROR_FORMAT, "this is a timeline (%s), not an instruction trace",
                  trace->format->title);
    ws_trace_close(trace);
}

int read_entries(Inputs *inputs, InputFile file, Takes takes, EntryReader *read, void *context) {
    if (file.is_companion) return EXIT_RAN;
    Reading reading = {read, context, read_options_from(&inputs->options)};
    progress_begin(&inputs->progress, file.path);
    Source *source = source_open_trace(file.path, &reading.error);
    if (source) read_source(&reading, source, file, inputs->options, takes);
    progress_end(&inputs->progress);
    error_name_file(&reading.error, file.path);
    return reading.error.status == WS_OK ? report_damage(inputs, file.path, &reading.damage)
                                         : console_error(&reading.error);
}
