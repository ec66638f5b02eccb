#include <stdlib.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/console.h"
#include "cli/launch.h"
#include "cli/timed_run.h"

#define NAME "compute-sanitizer"
#define TENSOR_FLAG "--check-tensor-ops"

enum { HELP_SECONDS = 30 };

static const Option OPTIONS[] = {
    {"tool", 0, OPTION_CHOICE, "racecheck|memcheck|initcheck|synccheck", "What to check (default: racecheck)"},
    {"output-dir", 'o', OPTION_TEXT, "DIR", "Write the findings to DIR/TOOL.log (default: standard output)"},
    {NAME, 0, OPTION_TEXT, "FILE", "NVIDIA's program (default: the one on the PATH)"},
    {"env", 0, OPTION_TEXT, "NAME=VALUE", "Set a variable for the command; may be repeated"},
    {0},
};

typedef struct Sanitizer {
    OptionValues assignments, command, words;
    Buffer program, log;
} Sanitizer;

static int read_assignments(const Arguments *arguments, OptionValues *assignments) {
    if (!option_values(arguments, "env", assignments)) return console_no_memory();
    for (const char *const *each = assignments->items; *each; each++)
        if (**each == '=' || !strchr(*each, '=')) return usage_error(NAME, "--env takes NAME=VALUE, not '%s'.", *each);
    return EXIT_RAN;
}

static bool find_program(const char *given, Buffer *path) {
    if (!given) {
        if (child_find(NAME, path)) return true;
        console_say("Error: ", NAME " is not on the PATH. It comes with the CUDA toolkit; --" NAME " can name it");
        return false;
    }
    char *file = realpath(given, NULL);
    bool is_found = file && child_find(file, path);
    free(file);
    if (!is_found) console_say("Error: ", "%s: --" NAME " names no program that can be run", given);
    return is_found;
}

// Versions without the flag refuse to start when given it.
static bool checks_tensor_operations(const char *program) {
    TimedRun help;
    bool does =
        timed_run((const char *[]){program, "--help", NULL}, HELP_SECONDS, RUN_COLLECTS_OUTPUT, &help, NULL) &&
        (text_find(buffer_view(&help.output), TENSOR_FLAG) || text_find(buffer_view(&help.errors), TENSOR_FLAG));
    timed_run_free(&help);
    if (!does) console_say("Warning: ", "this " NAME " has no " TENSOR_FLAG ", so tensor operations may go unchecked");
    return does;
}

// The sanitizer expands % in the name.
static bool name_log(const char *folder, const char *tool, Buffer *log) {
    for (const char *at = folder; *at; at++)
        buffer_text(log, *at == '%' ? TEXT("%%") : (Text){at, 1});
    buffer_format(log, "%s%s.log", text_ends(text_of(folder), "/") ? "" : "/", tool);
    return buffer_seal(log);
}

static bool add_flag(OptionValues *words, const char *flag, const char *value) {
    return ARRAY_ADD(*words, flag) && ARRAY_ADD(*words, value);
}

static bool make_words(Sanitizer *sanitizer, const char *tool, const char *folder) {
    OptionValues *words = &sanitizer->words;
    bool ok = ARRAY_ADD(*words, sanitizer->program.data) && add_flag(words, "--tool", tool) &&
              add_flag(words, "--target-processes", "all");
    if (ok && checks_tensor_operations(sanitizer->program.data)) ok = add_flag(words, TENSOR_FLAG, "yes");
    if (ok && !strcmp(tool, "memcheck")) ok = add_flag(words, "--report-api-errors", "explicit");
    if (ok && folder)
        ok = name_log(folder, tool, &sanitizer->log) && add_flag(words, "--log-file", sanitizer->log.data);
    for (size_t i = 0; ok && i < sanitizer->command.count; i++)
        ok = ARRAY_ADD(*words, sanitizer->command.items[i]);
    return ok;
}

static int sanitize(const Arguments *arguments, Sanitizer *sanitizer) {
    const char *folder = option_text(arguments, "output-dir", NULL);
    if (!find_program(option_text(arguments, NAME, NULL), &sanitizer->program)) return EXIT_FAILED;
    if (folder && !launch_make_folder(folder)) return EXIT_FAILED;
    if (!make_words(sanitizer, option_text(arguments, "tool", "racecheck"), folder)) return console_no_memory();
    for (const char *const *each = sanitizer->assignments.items; *each; each++)
        if (!launch_assign(*each)) return EXIT_FAILED;
    unsetenv(INJECTION_VARIABLE); // a process takes one injected tool
    ws_error error = {WS_OK};
    child_become(sanitizer->words.items, &error);
    return console_error(&error);
}

static int run(const Arguments *arguments) {
    Sanitizer sanitizer = {0};
    int status = launch_add_operands(arguments, &sanitizer.command);
    if (status == EXIT_RAN) status = read_assignments(arguments, &sanitizer.assignments);
    if (status == EXIT_RAN) status = sanitize(arguments, &sanitizer);
    ARRAY_FREE(sanitizer.assignments);
    ARRAY_FREE(sanitizer.command);
    ARRAY_FREE(sanitizer.words);
    buffer_free(&sanitizer.program);
    buffer_free(&sanitizer.log);
    return status;
}

const Command COMPUTE_SANITIZER_COMMAND = {
    NAME,
    "-- COMMAND...",
    1,
    SIZE_MAX,
    "Run a CUDA program under NVIDIA's Compute Sanitizer",
    {OPTIONS},
    run,
    .runs_operands = true,
    .example = "--tool memcheck -- ./app",
};
