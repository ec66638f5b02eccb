#include "cli/inputs.h"
#include "convert/lines.h"

typedef struct EntryJob {
    EntryReader *read;
    void *context;
    ReadOptions options;
    const CutOptions *cut;
    Damage damage;
    ws_error error;
} EntryJob;

static void read_timeline(EntryJob *job, ws_trace *trace) {
    Events events = {0};
    Source *lines = events_open(&events, trace, job->cut, NO_TIME, &job->error)
                        ? events_as_lines(&events, &job->options, &job->error)
                        : NULL;
    if (lines) job->read(job->context, lines, &NDJSON_SYNTAX, &job->options, &job->damage, &job->error);
    source_close(lines);
    events_close(&events);
}

static void read_source(EntryJob *job, Source *source, InputFile file, ws_open_options options, Takes takes) {
    const EntrySyntax *syntax =
        source && format_is_readable(source, file.path, &job->error) ? format_entry_syntax(source) : NULL;
    if (syntax || (takes == TAKES_ALL_INSTRUCTIONS && source && format_of_instructions(source))) {
        if (cut_is_wanted(job->cut))
            error_set(&job->error, WS_ERROR_ARGUMENT,
                      "steps, devices and times are for timelines; filter records with -f");
        else
            job->read(job->context, source, syntax, &job->options, &job->damage, &job->error);
        source_close(source);
        return;
    }
    options.companion = file.companion;
    ws_trace *trace = trace_of_source(source, file.path, &options, &job->error);
    if (trace && ws_trace_kind(trace) == WS_INSTRUCTIONS)
        error_set(&job->error, WS_ERROR_FORMAT, "this command does not read an %s; `summary`, `analyze` and `diff` do",
                  trace->format->title);
    else if (trace && takes == TAKES_TIMELINES)
        read_timeline(job, trace);
    else if (trace)
        error_set(&job->error, WS_ERROR_FORMAT, "this is a timeline (%s), not an instruction trace",
                  trace->format->title);
    ws_trace_close(trace);
}

int read_entries(Inputs *inputs, InputFile file, Takes takes, EntryReader *read, void *context) {
    if (file.is_companion) return EXIT_RAN;
    EntryJob job = {read, context, read_options_from(&inputs->options), &inputs->cut};
    progress_begin(&inputs->progress, file.path);
    Source *source;
    if (trace_open_source(file.path, &job.options, &source, &job.error))
        read_source(&job, source, file, inputs->options, takes);
    progress_end(&inputs->progress);
    error_name_file(&job.error, file.path);
    return job.error.status == WS_OK ? report_damage(inputs, file.path, &job.damage) : console_error(&job.error);
}
