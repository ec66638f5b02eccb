#include "compat/cutracer/convert.h"

#include <inttypes.h>

#include "cli/inputs.h"

enum { TO_NDJSON, TO_TEXT, TO_UNKNOWN };

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "What to write: NAME.ndjson or NAME.log, perhaps with .zst or .gz; or -"},
    {"to", 0, OPTION_CHOICE, "ndjson|text", "The format, if the name does not say"},
    {0},
};

static int target_of_name(Text name) {
    if (text_ends(name, ".ndjson") || text_ends(name, ".jsonl")) return TO_NDJSON;
    return text_ends(name, ".log") || text_ends(name, ".txt") ? TO_TEXT : TO_UNKNOWN;
}

static bool convert_file(void *conversion, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                         Damage *damage, ws_error *error) {
    if (!syntax->recognize(source_start(source)) && !format_detect(source, "", error)) return false;
    if (!syntax->recognize(source_start(source))) return FAIL(error, WS_ERROR_FORMAT, "not an instruction trace");
    return convert_trace(conversion, source, syntax, options, damage, error);
}

static bool warn_of_losses(const Conversion *conversion) {
    if (conversion->left_out)
        console_say("Warning: ",
                    "left out %" PRIu64 " of %" PRIu64
                    " records: the text format holds only whole opcode, register and address records",
                    conversion->left_out, conversion->left_out + conversion->written);
    if (conversion->without_sass)
        console_say("Warning: ", "records without SASS, written as UNKNOWN: %" PRIu64, conversion->without_sass);
    if (conversion->adopted)
        console_say("Warning: ", "records without a header, which now read as part of the kernel before them: %" PRIu64,
                    conversion->adopted);
    return conversion->left_out || conversion->without_sass || conversion->adopted;
}

static int convert_all(Inputs *inputs, const char *path, Compression compression, bool to_text) {
    Conversion conversion = {
        open_output(inputs, path, (OutputOptions){.compression = compression, .frame_bytes = CUTRACER_FRAME_BYTES}),
        to_text};
    if (!conversion.output) return EXIT_FAILED;
    int status = EXIT_RAN;
    for (size_t i = 0; status == EXIT_RAN && !conversion.has_output_failed && i < inputs->files.count; i++)
        status = read_entries(inputs, inputs->files.items[i].path, convert_file, &conversion);
    if (warn_of_losses(&conversion) && inputs->is_strict) {
        console_say("Error: ", "the conversion is not faithful, and --strict was given");
        status = EXIT_FAILED;
    }
    return finish_output(conversion.output, status);
}

static int run(const Arguments *arguments) {
    const char *path = option_text(arguments, "output", NULL);
    if (!path) return usage_error("convert", "Missing option '--output'.");
    Text stem;
    Compression compression = compression_of_name(path, &stem);
    int target = option_choice(arguments, "to", target_of_name(stem));
    if (target == TO_UNKNOWN)
        return usage_error("convert", "The name '%s' does not say which format to write; give --to.", path);
    Inputs inputs;
    int status = inputs_gather(&inputs, arguments, WS_INSTRUCTIONS, EXIT_FAILED);
    if (status == EXIT_RAN) status = convert_all(&inputs, path, compression, target == TO_TEXT);
    inputs_free(&inputs);
    return status;
}

const Command CONVERT_COMMAND = {"convert",
                                 "TRACE... -o FILE",
                                 1,
                                 SIZE_MAX,
                                 "Rewrite a trace in another format or compression, repaired",
                                 {OPTIONS, READING_OPTIONS},
                                 run};
