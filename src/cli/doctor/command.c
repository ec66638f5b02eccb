#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"
#include "cli/launch.h"
#include "cli/run_analysis.h"
#include "cli/scratch_folder.h"

enum { USUAL_SECONDS = 120 };

static const Option OPTIONS[] = {
    {"python", 0, OPTION_TEXT, "PROGRAM", "The Python to look at (default: python3)"},
    {"cutracer-so", 0, OPTION_TEXT, "FILE", "The tracing library to try (default: the one that `trace` finds)"},
    {"no-trials", 0, OPTION_FLAG, NULL, "Only look; run nothing through record and trace"},
    {"keep", 0, OPTION_TEXT, "DIR", "A new folder for the trials' traces and logs"},
    {"timeout", 0, OPTION_POSITIVE, "SECONDS", "For each program that is run (default: 120)"},
    {CHILD_OPTION, 0, OPTION_CHOICE, CHILD_ROLES, NULL},
    {0},
};

// Settings that are meant for the user's own program would change the trials' counts.
static void forget_tracing_settings(void) {
    static const char *const STARTS[] = {
        "CUTRACER_", "KERNEL_FILTERS=", "INSTR_BEGIN=", "INSTR_END=", "TRACE_FORMAT_NDJSON=", INJECTION_VARIABLE "="};
    char **kept = environ;
    for (char **each = environ; *each; each++) {
        bool is_setting = false;
        for (size_t i = 0; i < COUNT_OF(STARTS); i++)
            is_setting |= text_starts(text_of(*each), STARTS[i]);
        if (!is_setting || text_starts(text_of(*each), "CUTRACER_LIB_PATH=")) *kept++ = *each;
    }
    *kept = NULL;
}

// Sets `*has_passed` unless it gives false.
static bool try_in_folder(Doctor *doctor, const char *kept, bool *has_passed, ws_error *error) {
    Buffer scratch = {0};
    if (kept && mkdir(kept, 0777)) {
        fail_system(error, errno, "cannot create");
        error_name_file(error, kept);
        return false;
    }
    interruptions_hold();
    bool ok = kept || scratch_folder_make(&scratch, error);
    if (ok) *has_passed = run_trials(doctor, kept ? kept : scratch.data);
    scratch_folder_remove(&scratch);
    interruptions_release();
    return ok;
}

static ws_result *examine(const Arguments *arguments, Inputs *inputs, const ws_analyze_options *options, int *status) {
    (void)inputs, (void)options;
    ws_error error = {WS_OK};
    Doctor doctor = {.python = option_text(arguments, "python", NULL),
                     .library = option_text(arguments, "cutracer-so", NULL),
                     .seconds = option_integer(arguments, "timeout", USUAL_SECONDS),
                     .result = result_new("doctor", &error)};
    bool has_passed = true, ok = doctor.result;
    if (ok && !realpath("/proc/self/exe", doctor.program)) ok = fail_system(&error, errno, "cannot find this program");
    if (ok) {
        doctor.result->is_about_all = true;
        forget_tracing_settings();
        survey_machine(&doctor);
        describe_parts(&doctor);
        ok = option_given(arguments, "no-trials") ||
             try_in_folder(&doctor, option_text(arguments, "keep", NULL), &has_passed, &error);
    }
    arena_free(&doctor.texts);
    if (!ok) ws_result_free(doctor.result);
    ws_result *result = ok ? result_check(doctor.result, &error) : NULL;
    *status = !result ? console_error(&error) : has_passed ? EXIT_RAN : EXIT_FAILED;
    return result;
}

static int run(const Arguments *arguments) {
    static int (*const CHILDREN[])(void) = {child_describe_driver, child_describe_cupti, child_run_sample};
    int role = option_choice(arguments, CHILD_OPTION, -1);
    return role >= 0 ? CHILDREN[role]() : run_joint_analysis(arguments, (ws_analyze_options){0}, examine);
}

const Command DOCTOR_COMMAND = {
    "doctor",
    "",
    0,
    0,
    "See what this machine can record, and try it",
    {OPTIONS, RESULT_OPTIONS},
    run,
    .example = "--no-trials --json",
};
