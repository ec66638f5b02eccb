#include <inttypes.h>

#include "cli/convert.h"
#include "compat/cutracer/convert.h"

static bool convert_file(void *conversion, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                         Damage *damage, ws_error *error) {
    if (!syntax->recognize(source_start(source)))
        return FAIL(error, WS_ERROR_FORMAT, "not an instruction trace, or an empty one");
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
    if (conversion->has_forgotten_loss)
        console_say("Warning: ",
                    "the text format cannot say that records were lost, so the copy will look whole; .ndjson can");
    return conversion->left_out || conversion->without_sass || conversion->adopted;
}

int convert_instructions(Inputs *inputs, Destination destination) {
    Conversion conversion = {
        open_output(inputs, destination.path, (OutputOptions){.frame_bytes = PARALLEL_FRAME_BYTES}),
        destination.target == TO_TEXT};
    if (!conversion.output) return EXIT_FAILED;
    int status = EXIT_RAN;
    for (size_t i = 0; status == EXIT_RAN && !conversion.has_output_failed && i < inputs->files.count; i++)
        status = read_entries(inputs, inputs->files.items[i], TAKES_NO_MORE, convert_file, &conversion);
    if (warn_of_losses(&conversion) && inputs->is_strict) {
        console_say("Error: ", "the conversion is not faithful, and --strict was given");
        status = EXIT_FAILED;
    }
    return finish_output(conversion.output, status);
}
