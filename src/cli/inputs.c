#include "cli/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/disassemble.h"
#include "record/folder.h"

const Option READING_OPTIONS[] = {
    {"threads", 'j', OPTION_POSITIVE, "N", "Threads to use (default: one for each core, up to 16)"},
    {"strict", 0, OPTION_FLAG, NULL, "Fail on damaged input instead of warning"},
    {"no-progress", 0, OPTION_FLAG, NULL, "Show no progress line"},
    {"chunk-bytes", 0, OPTION_POSITIVE, "N", NULL},
    {"no-simd", 0, OPTION_FLAG, NULL, NULL},
    {0},
};

static int fail_on(const char *path, int number, int status) {
    ws_error error = {WS_OK};
    fail_system(&error, number, "cannot open");
    error_name_file(&error, path);
    console_error(&error);
    return status;
}

static int add_folder(Inputs *inputs, const char *folder, int kind) {
    ws_error error = {WS_OK};
    FolderTraces traces = {0};
    bool ok = folder_traces(folder, kind, inputs->keeps_unreadable, &inputs->paths, &traces, &error);
    size_t added = traces.paths.count;
    for (size_t i = 0; ok && i < added; i++)
        ok = ARRAY_ADD(inputs->files, (InputFile){traces.paths.items[i], true}) || fail_memory(&error);
    ARRAY_FREE(traces.paths);
    if (!ok) return console_error(&error);
    const char *wanted = kind == WS_INSTRUCTIONS ? "instruction traces" : "traces";
    if (!added) console_say("Error: ", "%s: the folder holds no %s", folder, wanted);
    if (traces.has_archive) console_say("Note: ", "%s: %s", folder, CLP_ADVICE);
    if (added && added < traces.entries)
        console_say("Note: ", "%s: left out %zu of %zu entries, which are not %s", folder, traces.entries - added,
                    traces.entries, wanted);
    return added ? EXIT_RAN : EXIT_FAILED;
}

int inputs_add_file(Inputs *inputs, const char *path, int missing_status) {
    if (!inputs->keeps_unreadable && strcmp(path, "-") != 0 && access(path, F_OK))
        return fail_on(path, errno, missing_status);
    return ARRAY_ADD(inputs->files, (InputFile){path, false}) ? EXIT_RAN : console_no_memory();
}

Inputs inputs_from_options(const Arguments *arguments) {
    bool shows_progress = !option_given(arguments, "no-progress") && console_shows_progress();
    return (Inputs){
        .is_strict = option_given(arguments, "strict"),
        .options = {.size = sizeof(ws_open_options),
                    .threads = (size_t)option_integer(arguments, "threads", 0),
                    .chunk_bytes = (size_t)option_integer(arguments, "chunk-bytes", 0),
                    .progress = shows_progress ? progress_update : NULL,
                    .flags = option_given(arguments, "no-simd") ? WS_OPEN_PORTABLE : 0,
                    .cubin = option_text(arguments, "cubin", NULL),
                    .disassemble = disassemble_cubin},
    };
}

// A pipe is not looked at, since that would use it up.
static bool has_format(const char *path, FormatId format) {
    struct stat about;
    ws_trace *trace = strcmp(path, "-") != 0 && !stat(path, &about) && S_ISREG(about.st_mode)
                          ? ws_trace_open(path, NULL, NULL)
                          : NULL;
    bool has_it = trace && !strcmp(ws_trace_format(trace), FORMATS[format].name);
    ws_trace_close(trace);
    return has_it;
}

// torchtracer's two databases, given alone, are one run.
static void pair_companions(Inputs *inputs) {
    InputFile *files = inputs->files.items;
    for (size_t i = 0; inputs->files.count == 2 && i < 2; i++) {
        if (!has_format(files[i].path, FORMAT_TORCHTRACER) || !has_format(files[!i].path, FORMAT_NVPROF)) continue;
        files[i].companion = files[!i].path;
        files[!i].is_companion = true;
    }
}

int inputs_add_operands(Inputs *inputs, const Arguments *arguments, int kind, int missing_status) {
    int status = EXIT_RAN;
    inputs->are_several = arguments->operands.count > 1;
    inputs->options.progress_context = &inputs->progress;
    for (size_t i = 0; i < arguments->operands.count && status == EXIT_RAN; i++) {
        const char *path = arguments->operands.items[i];
        struct stat about;
        bool is_folder =
            strcmp(path, "-") != 0 && !stat(path, &about) && S_ISDIR(about.st_mode) && !is_spool_folder(path);
        inputs->are_several |= is_folder;
        status = is_folder ? add_folder(inputs, path, kind) : inputs_add_file(inputs, path, missing_status);
    }
    if (kind != WS_INSTRUCTIONS) pair_companions(inputs);
    return status;
}

int inputs_gather(Inputs *inputs, const Arguments *arguments, int kind, int missing_status) {
    *inputs = inputs_from_options(arguments);
    return inputs_add_operands(inputs, arguments, kind, missing_status);
}

void inputs_free(Inputs *inputs) {
    ARRAY_FREE(inputs->files);
    arena_free(&inputs->paths);
}

int report_strict_failure(const char *path) {
    ws_error error = {WS_OK};
    error_set(&error, WS_ERROR_FORMAT, "the input is damaged, and --strict was given");
    error_name_file(&error, path);
    return console_error(&error);
}

int report_damage(const Inputs *inputs, const char *path, const Damage *damage) {
    console_damage(path, damage);
    return inputs->is_strict && damage->kinds ? report_strict_failure(path) : EXIT_RAN;
}
