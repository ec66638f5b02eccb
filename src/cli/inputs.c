#include "cli/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/disassemble.h"
#include "cli/export_report.h"
#include "cli/surroundings.h"
#include "cli/unpack.h"
#include "record/folder.h"
#include "timeline/index/index.h"
#include "trace/clp.h"
#include "trace/origin.h"

enum { SLOW_MS = 2000, LARGE_BYTES = 16 << 20 };

const Option READING_OPTIONS[] = {
    {"threads", 'j', OPTION_POSITIVE, "N", "Threads to use (default: one for each core, up to 16)"},
    {"strict", 0, OPTION_FLAG, NULL, "Fail on damaged input instead of warning"},
    {"no-progress", 0, OPTION_FLAG, NULL, "Show no progress line"},
    {"chunk-bytes", 0, OPTION_POSITIVE, "N", NULL},
    {"no-simd", 0, OPTION_FLAG, NULL, NULL},
    {"always-hint", 0, OPTION_FLAG, NULL, NULL},
    {0},
};

static bool has_index(const char *path, Buffer *index) {
    return index_path_of(path, index) && !access(index->data, F_OK);
}

static int fail_on(const char *path, int number, int status) {
    ws_error error = {WS_OK};
    fail_system(&error, number, "cannot open");
    error_name_file(&error, path);
    console_error(&error);
    Buffer index = {0};
    if (has_index(path, &index))
        console_say("Note: ", "its index is there, and can be read in its place: %s", index.data);
    buffer_free(&index);
    return status;
}

static int note_left_out(Inputs *inputs, const char *folder, const char *wanted, const FolderTraces *traces) {
    Buffer words = {0};
    folder_write_left_out(&words, folder, traces, wanted);
    const char *note = words.failed ? NULL : arena_copy(&inputs->paths, buffer_view(&words)).data;
    buffer_free(&words);
    if (!note || !ARRAY_ADD(inputs->notes, note)) return console_no_memory();
    console_say("Note: ", "%s", note);
    return EXIT_RAN;
}

static int tell_of_folder(Inputs *inputs, const char *folder, int kind, const FolderTraces *traces) {
    size_t added = traces->paths.count;
    const char *wanted = kind == WS_INSTRUCTIONS ? "instruction traces" : "traces";
    if (!added)
        console_say("Error: ", "%s: the %s holds no %s", folder, traces->is_of_archive ? "archive" : "folder", wanted);
    if (traces->older_runs)
        console_say("Note: ", "%s: read the latest of %zu runs; name another's folder to read that", folder,
                    traces->older_runs + 1);
    if (traces->dumps && !traces->takes_dumps)
        console_say("Note: ", "%s: `warpsight analyze hang` reads its flight-recorder dumps", folder);
    return !added ? EXIT_FAILED : added == traces->entries ? EXIT_RAN : note_left_out(inputs, folder, wanted, traces);
}

static int add_folder(Inputs *inputs, const char *folder, int kind) {
    ws_error error = {WS_OK};
    FolderTraces traces = {.takes_dumps = inputs->takes_dumps, .members = &inputs->members};
    bool ok = folder_traces(folder, kind, &inputs->paths, &traces, &error);
    for (size_t i = 0; ok && i < traces.paths.count; i++)
        ok = ARRAY_ADD(inputs->files, (InputFile){traces.paths.items[i], true}) || fail_memory(&error);
    int status = ok ? tell_of_folder(inputs, folder, kind, &traces) : console_error(&error);
    ARRAY_FREE(traces.paths);
    return status;
}

// Sets errno. An archive's member is looked for only when it is opened.
static bool is_missing(const char *path) {
    return strcmp(path, "-") != 0 && !archive_path_length(path) && access(path, F_OK);
}

int inputs_add_file(Inputs *inputs, const char *path, int missing_status) {
    if (!inputs->keeps_unreadable && is_missing(path)) return fail_on(path, errno, missing_status);
    return ARRAY_ADD(inputs->files, (InputFile){path, false}) ? EXIT_RAN : console_no_memory();
}

Inputs inputs_from_options(const Arguments *arguments) {
    bool shows_progress = !option_given(arguments, "no-progress") && console_shows_progress();
    return (Inputs){
        .hint_due_ms = option_given(arguments, "always-hint") ? 0 : now_ms() + SLOW_MS,
        .hint_bytes = option_given(arguments, "always-hint") ? 0 : LARGE_BYTES,
        .cut = NO_CUT,
        .is_strict = option_given(arguments, "strict"),
        .options = {.size = sizeof(ws_open_options),
                    .threads = (size_t)option_integer(arguments, "threads", 0),
                    .chunk_bytes = (size_t)option_integer(arguments, "chunk-bytes", 0),
                    .progress = shows_progress ? progress_update : NULL,
                    .flags = WS_OPEN_ONCE | (option_given(arguments, "no-simd") ? WS_OPEN_PORTABLE : 0),
                    .cubin = option_text(arguments, "cubin", NULL),
                    .step_range = option_text(arguments, "step-range", NULL),
                    .disassemble = disassemble_cubin,
                    .unpack = unpack_archive,
                    .export_report = export_report,
                    .open_member = members_open},
    };
}

// A pipe is not looked at, since that would use it up.
static bool has_format(const char *path, const char *format) {
    struct stat about;
    ws_trace *trace = strcmp(path, "-") != 0 && !stat(path, &about) && S_ISREG(about.st_mode)
                          ? ws_trace_open(path, NULL, NULL)
                          : NULL;
    bool has_it = trace && format_is(trace->format, format);
    ws_trace_close(trace);
    return has_it;
}

// torchtracer's two databases, given alone, are one run.
static void pair_companions(Inputs *inputs) {
    InputFile *files = inputs->files.items;
    for (size_t i = 0; inputs->files.count == 2 && i < 2; i++) {
        if (!has_format(files[i].path, "torchtracer") || !has_format(files[!i].path, "nvprof")) continue;
        files[i].companion = files[!i].path;
        files[!i].is_companion = true;
    }
}

// As in `warpsight analyze ranks traces/*`.
static bool indexes_another(const Arguments *arguments, const char *path) {
    for (size_t i = 0; text_ends(text_of(path), INDEX_SUFFIX) && i < arguments->operands.count; i++)
        if (is_index_of(path, arguments->operands.items[i])) return true;
    return false;
}

int inputs_add_operands(Inputs *inputs, const Arguments *arguments, int kind, int missing_status) {
    int status = EXIT_RAN;
    inputs->options.progress_context = &inputs->progress;
    inputs->options.member_context = &inputs->members;
    for (size_t i = 0; i < arguments->operands.count && status == EXIT_RAN; i++) {
        const char *path = arguments->operands.items[i];
        if (indexes_another(arguments, path)) continue;
        struct stat about;
        bool is_folder = strcmp(path, "-") != 0 && !stat(path, &about) && S_ISDIR(about.st_mode) &&
                         !is_spool_folder(path) && !is_clp_archive(path);
        // Each unpacked member is an open file.
        if (!is_folder && (is_folder = is_archive(path))) allow_more_open_files();
        inputs->are_several |= is_folder || inputs->files.count;
        status = is_folder ? add_folder(inputs, path, kind) : inputs_add_file(inputs, path, missing_status);
    }
    if (kind != WS_INSTRUCTIONS) pair_companions(inputs);
    return status;
}

int inputs_add_captures(Inputs *inputs, const Arguments *arguments) {
    if (!option_values(arguments, "capture", &inputs->captures)) return console_no_memory();
    inputs->options.captures = inputs->captures.items;
    for (const char *const *path = inputs->captures.items; *path; path++) {
        if (!strcmp(*path, "-"))
            return usage_error(arguments->command->name, "A capture cannot come from standard input.");
        if (is_missing(*path)) return fail_on(*path, errno, EXIT_FAILED);
    }
    return EXIT_RAN;
}

int inputs_gather(Inputs *inputs, const Arguments *arguments, int kind, int missing_status) {
    *inputs = inputs_from_options(arguments);
    return inputs_add_operands(inputs, arguments, kind, missing_status);
}

static bool would_gain_by_index(const Inputs *inputs, InputFile file) {
    struct stat about;
    Buffer index = {0};
    bool is_large = !file.companion && !file.is_companion && strcmp(file.path, "-") != 0 && !stat(file.path, &about) &&
                    S_ISREG(about.st_mode) && about.st_size >= inputs->hint_bytes && !has_index(file.path, &index);
    ws_trace *trace = is_large ? ws_trace_open(file.path, NULL, NULL) : NULL;
    bool would = trace && trace->may_use_index && ws_trace_kind(trace) == WS_TIMELINE &&
                 !format_is(trace->format, "warpsight-ranks") && !format_is(trace->format, DUMP_FORMAT);
    ws_trace_close(trace);
    buffer_free(&index);
    return would;
}

void inputs_suggest_index(const Inputs *inputs) {
    for (size_t i = 0; now_ms() >= inputs->hint_due_ms && i < inputs->files.count; i++) {
        if (!would_gain_by_index(inputs, inputs->files.items[i])) continue;
        console_say("Hint: ", "after `warpsight index %s`%s, later questions are answered without reading it again",
                    inputs->files.items[i].path, inputs->files.count > 1 ? " and the same for the others" : "");
        return;
    }
}

void inputs_free(Inputs *inputs) {
    ARRAY_FREE(inputs->files);
    ARRAY_FREE(inputs->notes);
    ARRAY_FREE(inputs->captures);
    arena_free(&inputs->paths);
    members_free(&inputs->members);
}

int report_strict_failure(const char *path) {
    ws_error error = {WS_OK};
    error_set(&error, WS_ERROR_FORMAT, "the input is damaged, and --strict was given");
    error_name_file(&error, path);
    return console_error(&error);
}

bool warning_tells_of_damage(const char *code) {
    return strcmp(code, damage_code(DAMAGE_STALE_INDEX)) != 0 && strcmp(code, damage_code(DAMAGE_BAD_INDEX)) != 0;
}

int report_damage(const Inputs *inputs, const char *path, const Damage *damage) {
    console_damage(path, damage);
    return inputs->is_strict && damage->kinds & ~(BIT(DAMAGE_STALE_INDEX) | BIT(DAMAGE_BAD_INDEX))
               ? report_strict_failure(path)
               : EXIT_RAN;
}
