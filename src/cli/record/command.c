#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/record/recording.h"
#include "cli/time_option.h"

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "The trace, in the format that its name says (default: warpsight-PID.json)"},
    {"torch", 0, OPTION_FLAG, NULL, "Also record PyTorch's operators, modules, steps and allocator"},
    {"shapes", 0, OPTION_FLAG, NULL, "As --torch, with the shapes and types of the operators' inputs"},
    {"imports", 0, OPTION_FLAG, NULL, "Record the calls inside imports too"},
    {"no-python", 0, OPTION_FLAG, NULL, "Leave out Python calls"},
    {"no-nvtx", 0, OPTION_FLAG, NULL, "Leave out NVTX ranges"},
    {"no-cuda", 0, OPTION_FLAG, NULL, "Leave out CUDA calls, device work and allocations"},
    {"no-nvml", 0, OPTION_FLAG, NULL, "Do not sample the devices' memory use"},
    {"min-duration", 0, OPTION_TEXT, "TIME", "Leave out Python calls shorter than TIME, as in 20us"},
    {"delay", 0, OPTION_TEXT, "TIME", "Start recording after TIME, as in 30s or 5min"},
    {"duration", 0, OPTION_TEXT, "TIME", "Stop recording after TIME; the command goes on"},
    {"signal", 0, OPTION_CHOICE, "USR1|USR2", "Start and stop recording each time warpsight gets this signal"},
    {"spool", 0, OPTION_TEXT, "FOLDER", "A new folder to record into meanwhile (default: FILE.spool)"},
    {"keep-spool", 0, OPTION_FLAG, NULL, "Keep that folder"},
    {"quiet", 'q', OPTION_FLAG, NULL, "Print only warnings and errors at the end"},
    {0},
};

static bool parse(const Arguments *arguments, Window *window, SessionOptions *options) {
    static const char *const SWITCHES[SPOOL_SOURCES] = {"no-python", "torch", "no-nvtx", "no-cuda", "no-nvml"};
    for (SpoolSource source = 0; source < SPOOL_SOURCES; source++)
        if (option_given(arguments, SWITCHES[source]) == (source == SOURCE_TORCH)) options->sources |= 1U << source;
    if (option_given(arguments, "shapes")) {
        options->sources |= 1U << SOURCE_TORCH;
        options->details |= 1U << DETAIL_SHAPES;
    }
    if (option_given(arguments, "imports")) options->details |= 1U << DETAIL_IMPORTS;
    int choice = option_choice(arguments, "signal", -1);
    window->signal = choice < 0 ? 0 : choice ? SIGUSR2 : SIGUSR1;
    if (!option_time(arguments, "delay", &window->delay) || !option_time(arguments, "duration", &window->duration) ||
        !option_time(arguments, "min-duration", &options->shortest_call))
        return false;
    options->shortest_call = MAX(options->shortest_call, 0);
    options->has_windows = window->signal || window->delay > 0 || window->duration != NO_TIME;
    return window->duration != 0 || !usage_error("record", "--duration must be above 0.");
}

static bool is_disk_full(int cause) {
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

static bool names_file(const char *path, const struct stat *file) {
    struct stat about;
    return !stat(path, &about) && about.st_dev == file->st_dev && about.st_ino == file->st_ino;
}

// A script need not be among the words, as with `python -m train`.
static bool is_part_of_command(const char *path, const struct stat *file, const char *const *words, size_t count) {
    Buffer program = {0};
    bool is_part = text_ends(text_of(path), ".py") || text_ends(text_of(path), ".sh") ||
                   (child_find(words[0], &program) && names_file(program.data, file));
    buffer_free(&program);
    for (size_t i = 1; !is_part && i < count; i++) {
        const char *equals = strchr(words[i], '=');
        is_part = names_file(words[i], file) || (equals && names_file(equals + 1, file));
    }
    return is_part;
}

// A wrong name is better found now than after the job.
static int check_output(const char *path, const Arguments *arguments) {
    struct stat about;
    bool exists = !stat(path, &about);
    if (!*path || !strcmp(path, "-") || (exists && !S_ISREG(about.st_mode)))
        return usage_error("record", "Invalid value for '--output': '%s' is not the name of a file.", path);
    if (exists && is_part_of_command(path, &about, arguments->operands.items, arguments->operands.count))
        return usage_error("record",
                           "Invalid value for '--output': the trace would replace '%s', which is a script or is "
                           "named in the command.",
                           path);
    ws_error error = {WS_OK};
    Output *output = output_open(path, (OutputOptions){0}, &error);
    bool is_fine = output || is_disk_full(errno);
    output_close(output);
    return is_fine ? EXIT_RAN : console_error(&error);
}

// A full disk does not keep the job from running.
static int run_without_spool(Recording *recording, const char *folder, const char *const *words) {
    int cause = errno;
    ws_error error = {WS_OK};
    if (!is_disk_full(cause)) {
        fail_system(&error, cause, "cannot create");
        error_name_file(&error, folder);
        return console_error(&error);
    }
    console_say("Warning: ", "nothing is recorded, since %s cannot be created: %s", folder, strerror(cause));
    return supervise(recording, (ChildOptions){words});
}

static int record(const Arguments *arguments, Recording *recording, SessionOptions options, const char *const *words) {
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%s" SPOOL_SUFFIX, recording->output);
    const char *folder = option_text(arguments, "spool", beside);
    if (!recording_begin(recording, folder, folder == beside, options))
        return run_without_spool(recording, folder, words);
    Environment environment = {0};
    int status = environment_prepare(&environment, recording)
                     ? supervise(recording, (ChildOptions){words, environment.variables})
                     : console_no_memory();
    arena_free(&environment.texts);
    if (recording->is_finished) report_recording(recording, !option_given(arguments, "quiet"));
    return status;
}

static int run(const Arguments *arguments) {
    char usual[32];
    snprintf(usual, sizeof usual, "warpsight-%d.json", getpid());
    Recording recording = {option_text(arguments, "output", usual), option_given(arguments, "keep-spool")};
    SessionOptions options = {0};
    int status = parse(arguments, &recording.window, &options) ? check_output(recording.output, arguments) : EXIT_USAGE;
    if (status != EXIT_RAN) return status;
    OptionValues words = {0};
    if (!ARRAY_EXTEND(words, arguments->operands.count + 1)) return console_no_memory();
    memcpy(words.items, arguments->operands.items, arguments->operands.count * sizeof(char *));
    status = record(arguments, &recording, options, words.items);
    if (status == EXIT_RAN && !recording.is_written) {
        console_say("Error: ", "the command succeeded, but %s was not written", recording.output);
        status = EXIT_FAILED;
    }
    recording_free(&recording);
    ARRAY_FREE(words);
    return status;
}

const Command RECORD_COMMAND = {
    "record",
    "-- COMMAND...",
    1,
    SIZE_MAX,
    "Run a command and record its timeline",
    {OPTIONS},
    run,
    .runs_operands = true,
    .example = "-o trace.json.gz -- python train.py",
};
