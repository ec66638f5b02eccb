// What is said at the end. It goes to standard error, since standard output is the command's.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/record/recording.h"
#include "convert/target.h"

// Nobody should have to wait for what was not asked for.
enum { MOST_SUMMARIZED_EVENTS = 20000000 };

static const struct {
    const char *title, *unit, *if_unwanted, *if_silent;
} SOURCES[SPOOL_SOURCES] = {
    [SOURCE_PYTHON] = {"Python", "calls", "--no-python was given",
                       "no Python ran, or it ran with -E, -I, -S or a new environment"},
    [SOURCE_TORCH] = {"PyTorch", "operators", "--torch was not given", "no recorded Python imported torch"},
    [SOURCE_NVTX] = {"NVTX", "ranges and marks", "--no-nvtx was given", "the command made no NVTX call"},
    [SOURCE_CUDA] = {"CUDA", "events", "--no-cuda was given", "the command did not use CUDA"},
    [SOURCE_NVML] = {"NVML", "samples", "--no-nvml was given", "recording never started"},
};

static void show_summary(const char *path) {
    ws_error error;
    ws_render_options options = {.size = sizeof options};
    console_fit(&options, false);
    ws_trace *trace = ws_trace_open(path, &(ws_open_options){sizeof(ws_open_options), .flags = WS_OPEN_ONCE}, &error);
    size_t largest = pages_largest();
    pages_set_largest(LARGEST_BOUNDED_ARRAY); // the job may still be running, and need the memory
    ws_result *result = trace ? ws_trace_analyze(trace, "summary", &error) : NULL;
    ws_trace_close(trace);
    pages_set_largest(largest);
    char *text = result ? ws_result_render(result, WS_OUTPUT_TEXT, &options, NULL, &error) : NULL;
    if (text)
        fprintf(stderr, "\n%s", text);
    else
        console_error(&error);
    free(text);
    ws_result_free(result);
}

static const char *why_inactive(const Recording *recording, SpoolSource source) {
    const char *given = recording->report.sources[source].reason;
    if (!(recording->session->sources & BIT(source))) return SOURCES[source].if_unwanted;
    if (*given) return given;
    if (source == SOURCE_CUDA && !dlopen("libcuda.so.1", RTLD_LAZY)) return "there is no NVIDIA driver";
    return recording->session->failure ? "nothing was written" : SOURCES[source].if_silent;
}

static void show_sources(const Recording *recording) {
    console_say("\n", "Sources");
    for (SpoolSource source = 0; source < SPOOL_SOURCES; source++) {
        const SourceReport *report = &recording->report.sources[source];
        if (report->processes || report->events)
            console_say("  ", "%-8s on   %s: %s%s%s", SOURCES[source].title, SOURCES[source].unit,
                        figure_count((int64_t)report->events).text, *report->reason ? "; but " : "", report->reason);
        else
            console_say("  ", "%-8s off  %s", SOURCES[source].title, why_inactive(recording, source));
    }
}

void report_recording(const Recording *recording, bool shows_summary) {
    const SpoolSession *session = recording->session;
    const SpoolReport *report = &recording->report;
    const char *path = recording->is_written ? recording->output : recording->folder;
    if (shows_summary && report->events && report->events <= MOST_SUMMARIZED_EVENTS)
        show_summary(target_of_name(path) == TO_FOLDED ? recording->folder : path);
    if (shows_summary) show_sources(recording);
    if (!session->switches) console_say("Warning: ", "the command ended before recording started");
    if (recording->outliving)
        console_say("Warning: ", "processes that outlive the command, and are recorded only until its end: %s",
                    figure_count((int64_t)recording->outliving).text);
    if (session->failure)
        console_say("Warning: ", "recording stopped early, since %s could not be written: %s", recording->folder,
                    strerror(session->failure));
    if (report->dropped) console_say("Warning: ", "records dropped: %s", figure_count((int64_t)report->dropped).text);
    if (report->holding)
        console_say("Warning: ",
                    "processes that were killed or went on running before CUPTI had delivered their last GPU work: %u. "
                    "Let them end by themselves, or close the window first with --duration or --signal",
                    report->holding);
    if (recording->is_written && shows_summary)
        console_say("\n", "Wrote %s%s", path,
                    report->events > MOST_SUMMARIZED_EVENTS ? ", which is too large to summarise unasked" : "");
    if (!recording->is_written || recording->keeps_spool)
        console_say("Note: ", "the recording is kept in %s, which every command reads", recording->folder);
}
