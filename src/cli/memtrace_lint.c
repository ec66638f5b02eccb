#include <errno.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/inputs.h"
#include "compat/memtrace_gates.h"
#include "convert/events.h"
#include "json/emit.h"

// apr's own.
enum { EXIT_NO_FILE = 3, EXIT_NOT_JSON = 4, EXIT_REJECTED = 5, EXIT_UNREADABLE = 7 };

static const Option OPTIONS[] = {
    {"trace-file", 0, OPTION_TEXT, "FILE", "The Chrome trace to check"},
    {"json", 0, OPTION_FLAG, NULL, "Write the outcomes as JSON"},
    {0},
};

static const char *const NAMES[GATES] = {"schema", "alloc_free_pairing", "monotonic_timestamps"};

// A spool folder or an index has no text of its own, and is checked as `convert` would write it.
static bool read_text(const char *path, Buffer *text, Damage *damage, ws_error *error) {
    Source *source;
    if (!trace_open_source(path, NULL, &source, error)) return false;
    if (source && !format_is(format_of_start(source_start(source)), "warpsight-index")) {
        bool ok = source_read_all(source, text, damage, error);
        source_close(source);
        return ok;
    }
    Events events = {0};
    ws_trace *trace = trace_of_source(source, path, NULL, error);
    bool ok = trace && events_open(&events, trace, &NO_CUT, NO_TIME, error) &&
              source_read_all(events.source, text, damage, error);
    damage_merge(damage, &events.damage, 0);
    damage->kinds &= DAMAGE_OF_TEXT | BIT(DAMAGE_BAD_ENTRY) | BIT(DAMAGE_INCOMPLETE_CAPTURE);
    events_close(&events);
    ws_trace_close(trace);
    return ok;
}

static int read_json(const char *path, Buffer *text, Value *root) {
    ws_error error = {WS_OK};
    Damage damage = {0};
    int status = strcmp(path, "-") != 0 && access(path, F_OK) && errno == ENOENT ? EXIT_NO_FILE : EXIT_UNREADABLE;
    if (read_text(path, text, &damage, &error)) {
        if (damage.kinds || text->length >= NONE)
            error_set(&error, WS_ERROR_IO, "the file is damaged, or larger than the limit of 4 GiB; use `lint`");
        if (error.status == WS_OK) *root = value_parse(buffer_view(text));
        if (!root->kind && !is_utf8(buffer_view(text))) error_set(&error, WS_ERROR_FORMAT, "the file is not UTF-8");
        if (!root->kind && error.status == WS_OK) status = EXIT_NOT_JSON;
        if (!root->kind)
            error_set(&error, WS_ERROR_FORMAT,
                      "the file is not valid JSON; `lint` says where, and `convert` repairs it");
    }
    error_name_file(&error, path);
    if (error.status != WS_OK) console_error(&error);
    return error.status == WS_OK ? EXIT_RAN : status;
}

static void write_report(const char *path, const Buffer outcomes[GATES], bool is_json, Buffer *out) {
    buffer_string(out, is_json ? "{\n  \"file\": " : "gpu-memtrace-lint report for ");
    (is_json ? emit_string : utf8_append_visible)(out, text_of(path));
    for (int gate = 0; gate < GATES; gate++) {
        buffer_format(out, is_json ? ",\n  \"%s\": " : "\n  %-20s: ", NAMES[gate]);
        (is_json ? emit_string : utf8_append_visible)(out, buffer_view(&outcomes[gate]));
        out->failed |= outcomes[gate].failed;
    }
    buffer_string(out, is_json ? "\n}\n" : "\n");
}

static int run(const Arguments *arguments) {
    static const char *const TITLES[GATES] = {"schema", "alloc/free-pairing", "monotonic-timestamps"};
    const char *path = option_text(arguments, "trace-file", NULL);
    if (!path) return usage_error(arguments->command->name, "Missing option '--trace-file'.");
    Buffer text = {0}, report = {0}, outcomes[GATES] = {0};
    Value root = {0};
    int status = read_json(path, &text, &root);
    if (status == EXIT_RAN) {
        memtrace_run_gates(root, outcomes);
        write_report(path, outcomes, option_given(arguments, "json"), &report);
        status = write_output(NULL, NULL, &report);
    }
    for (int gate = 0; gate < GATES; gate++) {
        if (status == EXIT_RAN && !text_starts(buffer_view(&outcomes[gate]), "Ok")) {
            console_say("Error: ", "Validation failed: gpu-memtrace-lint %s gate rejected body: %.*s", TITLES[gate],
                        TEXT_ARGS(buffer_view(&outcomes[gate])));
            status = EXIT_REJECTED;
        }
        buffer_free(&outcomes[gate]);
    }
    buffer_free(&text);
    buffer_free(&report);
    return status;
}

const Command MEMTRACE_LINT_COMMAND = {
    "gpu-memtrace-lint",
    "",
    0,
    0,
    "Run apr's three strict checks on a GPU memory trace",
    {OPTIONS},
    run,
    .example = "--trace-file memory.json --json",
};
