#include "compat/cutracer/ipc.h"

#include <inttypes.h>

#include "cli/inputs.h"
#include "compat/cutracer/launch_log.h"

static const Option OPTIONS[] = {
    {"chrome-trace", 0, OPTION_TEXT, "FILE", "Proton's in-kernel trace"},
    {"cutracer-trace", 0, OPTION_TEXT, "FILE", "The histogram (_hist.csv)"},
    {"cutracer-log", 0, OPTION_TEXT, "FILE", "CUTracer's main log; with it, the two are joined"},
    {"kernel-hash", 0, OPTION_TEXT, "HEX", "The launch to use (default: from the histogram's name)"},
    {"output", 'o', OPTION_TEXT, "FILE", "The CSV file to write"},
    {0},
};

typedef struct Ipc {
    const char *trace, *histogram, *log;
    Inputs inputs;
    WarpEvents events;
    RegionTotals totals;
} Ipc;

static int read_events(Ipc *ipc) {
    ReadOptions options = read_options_from(&ipc->inputs.options);
    ws_error error = {WS_OK};
    Damage damage = {0};
    progress_begin(&ipc->inputs.progress, ipc->trace);
    bool ok = warp_events_read(ipc->trace, &options, &ipc->events, &damage, &error);
    progress_end(&ipc->inputs.progress);
    return ok ? report_damage(&ipc->inputs, ipc->trace, &damage) : console_error(&error);
}

static int read_totals(Ipc *ipc) {
    ws_error error = {WS_OK};
    Damage damage;
    return histogram_csv_read(ipc->histogram, &ipc->totals, &damage, &error)
               ? report_damage(&ipc->inputs, ipc->histogram, &damage)
               : console_error(&error);
}

static bool choose_launch(const Ipc *ipc, const char *given_hash, FoundLaunch *launch, ws_error *error) {
    uint64_t hash;
    if (given_hash && !parse_kernel_hash(text_of(given_hash), &hash))
        return FAIL(error, WS_ERROR_ARGUMENT, "--kernel-hash: '%s' is not a hexadecimal number", given_hash);
    if (!given_hash && !hash_of_histogram(ipc->histogram, &hash))
        return FAIL(error, WS_ERROR_ARGUMENT, "%s: the name does not start with kernel_<hash>_; give --kernel-hash",
                    ipc->histogram);
    if (!find_launch(ipc->log, ipc->histogram, hash, ipc->events.kernel, launch, error)) return false;
    if (!kernel_warps_per_block(&launch->kernel))
        return FAIL(error, WS_ERROR_FORMAT,
                    "%s: no launch has the kernel hash 0x%" PRIx64
                    " or that kernel's name, and no trace lies beside the histogram",
                    ipc->log, hash);
    if (launch->matches > 1)
        console_say("Warning: ", "%s: found %" PRIu64 " launches of kernel 0x%" PRIx64 "; using the first", ipc->log,
                    launch->matches, hash);
    if (launch->source != FOUND_BY_HASH)
        console_say("Note: ", "%s: no launch has the hash 0x%" PRIx64 "; using %s", ipc->log, hash,
                    launch->source == FOUND_BY_NAME ? "a graph launch of the same name"
                                                    : "the header of the trace beside the histogram");
    return true;
}

static int join(Ipc *ipc, const char *given_hash) {
    ws_error error = {WS_OK};
    FoundLaunch launch;
    if (!choose_launch(ipc, given_hash, &launch, &error)) return console_error(&error);
    JoinReport report = ipc_join(&ipc->events, &ipc->totals, kernel_warps_per_block(&launch.kernel));
    if (report.warps_without_counts)
        console_say("Warning: ", "warps that have events but are not in the histogram: %zu",
                    report.warps_without_counts);
    if (report.warps_without_events)
        console_say("Warning: ", "warps that are in the histogram but have no events: %zu",
                    report.warps_without_events);
    if (report.warps_that_differ)
        console_say(
            "Warning: ", "warps whose numbers of events and regions differ, so that their pairs may be wrong: %zu",
            report.warps_that_differ);
    bool is_uneven = report.warps_without_counts || report.warps_without_events || report.warps_that_differ;
    return is_uneven && ipc->inputs.is_strict ? report_strict_failure(ipc->histogram) : EXIT_RAN;
}

static int make_csv(const Arguments *arguments, Ipc *ipc, Buffer *csv) {
    int status = ipc->trace ? read_events(ipc) : EXIT_RAN;
    if (status == EXIT_RAN && (ipc->log || !ipc->trace)) status = read_totals(ipc);
    if (status == EXIT_RAN && ipc->log) status = join(ipc, option_text(arguments, "kernel-hash", NULL));
    if (status != EXIT_RAN) return status;
    if (!ipc->log && ipc->trace && ipc->histogram)
        console_say("Note: ", "without --cutracer-log nothing is joined, and the histogram is not used");
    if (ipc->log)
        ipc_write_joined(&ipc->events, csv);
    else if (ipc->trace)
        ipc_write_events(&ipc->events, csv);
    else
        ipc_write_totals(&ipc->totals, csv);
    return EXIT_RAN;
}

// In upstream's words and spelling, for scripts that look for them.
static int announce(const Ipc *ipc, const char *path) {
    Buffer line = {0};
    buffer_format(&line, "Successfully %s and saved to %s\n",
                  ipc->log     ? "merged data"
                  : ipc->trace ? "parsed Chrome trace"
                               : "parsed CUTRICER histogram",
                  path);
    int status = write_output(NULL, NULL, &line);
    buffer_free(&line);
    return status;
}

static int run(const Arguments *arguments) {
    Ipc ipc = {option_text(arguments, "chrome-trace", NULL), option_text(arguments, "cutracer-trace", NULL),
               option_text(arguments, "cutracer-log", NULL)};
    const char *path = option_text(arguments, "output", NULL), *files[] = {ipc.trace, ipc.histogram, ipc.log};
    if (!path) return usage_error("ipc", "Missing option '--output'.");
    if (ipc.log && !(ipc.trace && ipc.histogram))
        return usage_error("ipc", "--cutracer-log requires --chrome-trace and --cutracer-trace.");
    if (!ipc.trace && !ipc.histogram)
        return usage_error("ipc", "Give --chrome-trace, --cutracer-trace, or both with --cutracer-log.");
    int status = inputs_gather(&ipc.inputs, arguments, ANY_KIND, EXIT_USAGE);
    for (size_t i = 0; status == EXIT_RAN && i < COUNT_OF(files); i++)
        if (files[i]) status = inputs_add_file(&ipc.inputs, files[i], EXIT_USAGE);
    Buffer csv = {0};
    if (status == EXIT_RAN) status = make_csv(arguments, &ipc, &csv);
    if (status == EXIT_RAN) status = write_output(&ipc.inputs, path, &csv);
    if (status == EXIT_RAN && strcmp(path, "-") != 0) status = announce(&ipc, path);
    buffer_free(&csv);
    warp_events_free(&ipc.events);
    ARRAY_FREE(ipc.totals);
    inputs_free(&ipc.inputs);
    return status;
}

const Command IPC_COMMAND = {
    "ipc",
    "",
    0,
    0,
    "Join Proton's cycles with a histogram's counts: instructions per cycle",
    {OPTIONS, READING_OPTIONS},
    run,
    .example = "--chrome-trace proton.chrome_trace --output cycles.csv",
};
