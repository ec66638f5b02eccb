// Runs tiny programs through `record` and `trace`, and compares what they wrote with what the programs do.
#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

#include "cli/doctor/doctor.h"
#include "cli/inputs.h"
#include "cli/launch.h"

enum { PYTHON_CALLS = 5, THREADS = SAMPLE_LAUNCHES * SAMPLE_BLOCKS * SAMPLE_BLOCK_THREADS, WARP_THREADS = 32 };

static const Column TRIAL_COLUMNS[] = {
    {"trial", WS_TYPE_TEXT, "Trial"}, {"check", WS_TYPE_TEXT, "Check"},     {"expected", WS_TYPE_COUNT, "Expected"},
    {"seen", WS_TYPE_COUNT, "Seen"},  {"outcome", WS_TYPE_TEXT, "Outcome"},
};
static const TableKind TRIAL_TABLE = {"trials", "Trials", COLUMNS(TRIAL_COLUMNS)};

typedef struct Trials {
    Doctor *doctor;
    const char *folder;
    ws_table *table;
    size_t rows;
    const char *name;      // of the one under way
    const char *complaint; // the first warning that it printed, or NULL
    bool has_failed;
} Trials;

static void add_row(Trials *trials, const char *check, Cell expected, Cell seen, const char *outcome) {
    TABLE_ADD(trials->table, cell_string(trials->name), cell_string(check), expected, seen, cell_string(outcome));
    trials->rows++;
}

static void fail(Trials *trials, const char *reason) {
    const char *advice = "`doctor --keep DIR` saves the trials' files. Send them with this report's --json.";
    result_add_finding(trials->doctor->result,
                       (Finding){"trial-failed", WS_SEVERITY_ERROR, NULL, advice, trials->table, trials->rows - 1},
                       "The trial \"%s\" failed: %s.", trials->name, reason);
    trials->has_failed = true;
}

static void check(Trials *trials, const char *what, int64_t expected, int64_t seen) {
    add_row(trials, what, cell_int(expected), cell_int(seen), seen == expected ? "passed" : "failed");
    if (seen == expected) return;
    fail(trials, doctor_format(trials->doctor, "%" PRId64 " %s in place of %" PRId64 "%s%s", seen, what, expected,
                               trials->complaint ? ". It said: " : "", trials->complaint ? trials->complaint : ""));
}

// False, with a row that says so, if the trial cannot be run.
static bool begin(Trials *trials, const char *name, bool is_possible) {
    trials->name = name;
    if (!is_possible) add_row(trials, NULL, CELL_UNKNOWN, CELL_UNKNOWN, "not run");
    return is_possible;
}

static const char *path_of(Trials *trials, const char *name) {
    Buffer path = {0};
    buffer_format(&path, "%s/%s", trials->folder, name);
    const char *kept = path.failed ? NULL : arena_copy(&trials->doctor->texts, buffer_view(&path)).data;
    buffer_free(&path);
    trials->doctor->result->failed |= !kept;
    return kept ? kept : "";
}

static bool runs(Trials *trials, const char *log, const char *const *words) {
    TimedRun run;
    const char *failure = doctor_run(trials->doctor, words, &run);
    Text errors = text_trim(buffer_view(&run.errors)), first;
    trials->complaint = errors.length && text_split(&errors, '\n', &first)
                            ? doctor_format(trials->doctor, "%.*s", TEXT_ARGS(first))
                            : NULL;
    buffer_text(&run.output, buffer_view(&run.errors));
    write_output(NULL, path_of(trials, log), &run.output);
    timed_run_free(&run);
    add_row(trials, "runs", CELL_UNKNOWN, CELL_UNKNOWN, failure ? "failed" : "passed");
    if (failure) fail(trials, failure);
    return !failure;
}

// The sum of a column of an analysis; with a `key`, over the rows that have `value` there. An unreadable trace has 0.
typedef struct Figure {
    const char *analysis, *table, *column, *key, *value;
} Figure;

static int64_t measure(const char *path, Figure figure) {
    ws_trace *trace = ws_trace_open(path, NULL, NULL);
    ws_result *result = trace ? ws_trace_analyze(trace, figure.analysis, NULL) : NULL;
    const ws_table *table = result ? ws_result_find_table(result, figure.table) : NULL;
    int64_t sum = 0, value;
    for (size_t row = 0; table && row < ws_table_row_count(table); row++) {
        const char *key = figure.key ? ws_table_text(table, row, ws_table_find_column(table, figure.key), NULL) : NULL;
        if (figure.key && (!key || strcmp(key, figure.value) != 0)) continue;
        if (ws_table_integer(table, row, ws_table_find_column(table, figure.column), &value)) sum += value;
    }
    ws_result_free(result);
    ws_trace_close(trace);
    return sum;
}

static void try_python(Trials *trials) {
    Doctor *doctor = trials->doctor;
    const char *trace = path_of(trials, "python.json");
    // The sleep keeps the calls from being folded away as too short.
    const char *script = doctor_format(doctor,
                                       "import time; trial = lambda: time.sleep(0.01); "
                                       "trial.__code__ = trial.__code__.replace(co_name='trial'); "
                                       "[trial() for _ in range(%d)]",
                                       PYTHON_CALLS);
    const char *words[] = {doctor->program,
                           "record",
                           "-q",
                           "--no-cuda",
                           "--no-nvml",
                           "-o",
                           trace,
                           "--",
                           doctor->parts[PART_PYTHON].path,
                           "-c",
                           script,
                           NULL};
    if (begin(trials, "record Python", doctor_can(doctor, ABILITY_RECORD_PYTHON)) && runs(trials, "python.log", words))
        check(trials, "calls", PYTHON_CALLS, measure(trace, (Figure){"tree", "nodes", "calls", "name", "trial"}));
}

#define SAMPLE doctor->program, "doctor", CHILD_FLAG "sample", NULL

static void try_record(Trials *trials, bool has_gpu) {
    Doctor *doctor = trials->doctor;
    const char *trace = path_of(trials, "record.json");
    if (!begin(trials, "record GPU work", has_gpu && doctor_can(doctor, ABILITY_RECORD_GPU))) return;
    if (doctor->has_only_torchs_cupti) setenv("WARPSIGHT_CUPTI", doctor->parts[PART_CUPTI].path, 1);
    if (!runs(trials, "record.log", (const char *[]){doctor->program, "record", "-q", "-o", trace, "--", SAMPLE}))
        return;
    int64_t kernels = measure(trace, (Figure){"summary", "totals", "kernels"});
    check(trials, "kernels", SAMPLE_LAUNCHES, kernels);
    check(trials, "copies", SAMPLE_COPIES, measure(trace, (Figure){"summary", "totals", "activities"}) - kernels);
}

static void check_instruction_traces(Trials *trials, const char *folder) {
    int64_t files = 0, warps = 0, exits = 0, loaded = 0, stored = 0;
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!text_ends(text_of(entry->d_name), ".ndjson")) continue;
        const char *path = path_of(trials, doctor_format(trials->doctor, "trace/%s", entry->d_name));
        files++;
        warps += measure(path, (Figure){"summary", "totals", "warps"});
        exits += measure(path, (Figure){"hang", "states", "warps", "state", "finished"});
        loaded += measure(path, (Figure){"accesses", "global", "bytes", "access", "load"});
        stored += measure(path, (Figure){"accesses", "global", "bytes", "access", "store"});
    }
    if (listing) closedir(listing);
    check(trials, "traces", SAMPLE_LAUNCHES, files);
    check(trials, "warps", THREADS / WARP_THREADS, warps);
    check(trials, "finished warps", THREADS / WARP_THREADS, exits);
    check(trials, "bytes loaded", THREADS * (int64_t)sizeof(uint32_t), loaded);
    check(trials, "bytes stored", THREADS * (int64_t)sizeof(uint32_t), stored);
}

static void try_trace(Trials *trials, bool has_gpu) {
    Doctor *doctor = trials->doctor;
    const char *folder = path_of(trials, "trace");
    const char *words[] = {doctor->program,
                           "trace",
                           "--cutracer-so",
                           doctor->parts[PART_NVBIT].path,
                           "-i",
                           "reg_trace,mem_addr_trace",
                           "-o",
                           folder,
                           "--",
                           SAMPLE};
    if (begin(trials, "trace", has_gpu && doctor_can(doctor, ABILITY_TRACE)) && runs(trials, "trace.log", words))
        check_instruction_traces(trials, folder);
}

bool run_trials(Doctor *doctor, const char *folder) {
    Trials trials = {doctor, folder, result_add_table(doctor->result, &TRIAL_TABLE)};
    try_python(&trials);
    // On its own first, to tell the machine's faults from warpsight's.
    bool has_gpu = begin(&trials, "CUDA program alone", doctor->parts[PART_GPU].is_there) &&
                   runs(&trials, "sample.log", (const char *[]){SAMPLE});
    try_record(&trials, has_gpu);
    try_trace(&trials, has_gpu);
    table_add_note(trials.table, "warpsight's GPU recording and tracing were developed against stand-ins, without a "
                                 "GPU. These trials are the evidence for this machine.");
    return !trials.has_failed;
}
