#include "query/warp_summary.h"

#include "base/utf8.h"
#include "cli/inputs.h"
#include "json/emit.h"

static const Option OPTIONS[] = {
    {"format", 'f', OPTION_CHOICE, "text|json", "Layout of the output (default: text)"},
    {"output", 'o', OPTION_TEXT, "FILE", "Write to FILE instead of standard output"},
    {0},
};

static bool summarise(void *summary, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                      Damage *damage, ws_error *error) {
    InstrTrace trace = {0};
    WarpProgresses warps = {0};
    InstrReader *reader =
        syntax ? cutracer_open(source, syntax, options, &trace, error)
               : format_of_instructions(source)->open(&(Reading){.source = source, .options = options}, &trace, error);
    for (InstrBatch batch; error->status == WS_OK && reader->next(reader, &batch, error);)
        if (!warp_progress_feed(&warps, &trace, batch)) fail_memory(error);
    instr_reader_close(reader);
    if (!warp_summary_make(summary, &trace, &warps, NULL)) fail_memory(error);
    *damage = trace.damage;
    ARRAY_FREE(warps.by_slot);
    instr_trace_free(&trace);
    return error->status == WS_OK;
}

// `path` is NULL if there is only one file.
static void add_summary(const WarpSummary *summary, const char *path, bool is_json, Buffer *out) {
    if (path && is_json) {
        buffer_string(out, out->length ? ",\n  " : "{\n  ");
        emit_string(out, text_of(path));
        buffer_string(out, ": ");
    } else if (path) {
        if (out->length) buffer_string(out, "\n\n");
        utf8_append_visible(out, text_of(path));
        buffer_char(out, ':');
    }
    if (is_json)
        warp_summary_as_json(summary, path != NULL, out);
    else
        warp_summary_as_text(summary, out);
}

static int summarise_all(Inputs *inputs, bool is_json, Buffer *out) {
    int worst = EXIT_RAN;
    for (size_t i = 0; i < inputs->files.count; i++) {
        InputFile file = inputs->files.items[i];
        WarpSummary summary = {0};
        int status = read_entries(inputs, file, TAKES_ALL_INSTRUCTIONS, summarise, &summary);
        if (status == EXIT_RAN && summary.observed) {
            add_summary(&summary, inputs->are_several ? file.path : NULL, is_json, out);
        } else if (status == EXIT_RAN) {
            // A folder also holds the kernel events file, which has no warps.
            console_say(file.is_from_folder ? "Note: " : "Error: ", "%s%sNo records found in trace file.",
                        inputs->are_several ? file.path : "", inputs->are_several ? ": " : "");
            if (!file.is_from_folder) status = EXIT_FAILED;
        }
        worst = MAX(worst, status);
        warp_summary_free(&summary);
    }
    if (out->length) buffer_string(out, is_json && inputs->are_several ? "\n}\n" : "\n");
    return out->failed ? console_no_memory() : out->length ? worst : EXIT_FAILED;
}

static int run(const Arguments *arguments) {
    const char *path = option_text(arguments, "output", NULL);
    Inputs inputs;
    Buffer out = {0};
    int status = inputs_gather(&inputs, arguments, WS_INSTRUCTIONS, EXIT_USAGE);
    if (status == EXIT_RAN) status = summarise_all(&inputs, option_choice(arguments, "format", 0), &out);
    if (out.length && !out.failed) {
        int written = write_output_as(&inputs, path, (OutputOptions){.make_folders = true}, &out);
        if (written == EXIT_RAN && path) console_say("", "Output written to %s", path);
        status = MAX(status, written);
    }
    buffer_free(&out);
    inputs_free(&inputs);
    return status;
}

const Command WARP_SUMMARY_COMMAND = {
    "analyze warp-summary",
    "TRACE...",
    1,
    SIZE_MAX,
    "Show which warps completed, are in progress or never ran",
    {OPTIONS, READING_OPTIONS},
    run,
    .example = "kernel.ndjson",
};
