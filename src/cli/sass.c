#include "cli/child.h"
#include "cli/inputs.h"
#include "cli/launch.h"
#include "cli/timed_run.h"

enum { USUAL_SECONDS = 60 };

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "Where to write (default: the cubin's name, ending in .sass)"},
    {"stdout", 0, OPTION_FLAG, NULL, "Write to standard output instead"},
    {"no-source-info", 'G', OPTION_FLAG, NULL, "Leave out source files and lines (drops nvdisasm's -g)"},
    {"no-line-info", 'C', OPTION_FLAG, NULL, "Print the data sections too (drops nvdisasm's -c)"},
    {"timeout", 0, OPTION_POSITIVE, "SECONDS", "How long nvdisasm may take (default: 60)"},
    {0},
};

static bool name_beside(const char *cubin, Buffer *path) {
    const char *slash = strrchr(cubin, '/'), *name = slash ? slash + 1 : cubin, *dot = strrchr(name, '.');
    buffer_text(path, dot && dot > name ? text_between(cubin, dot) : text_of(cubin));
    buffer_string(path, ".sass");
    return buffer_seal(path);
}

static int disassemble(const Arguments *arguments, const char *program, const char *cubin, TimedRun *listing) {
    int64_t seconds = option_integer(arguments, "timeout", USUAL_SECONDS);
    const char *words[5] = {program}, **next = words + 1;
    if (!option_given(arguments, "no-source-info")) *next++ = "-g";
    if (!option_given(arguments, "no-line-info")) *next++ = "-c";
    *next = cubin;
    ws_error error = {WS_OK};
    if (!timed_run(words, seconds, RUN_COLLECTS_OUTPUT, listing, &error)) return console_error(&error);
    if (listing->has_timed_out)
        console_say("Error: ", "%s: nvdisasm took more than %lld s; --timeout allows more", cubin, (long long)seconds);
    else if (listing->status)
        console_say("Error: ", "%s: nvdisasm failed with exit status %d", cubin, listing->status);
    if (listing->errors.length) timed_run_show_ending(listing);
    return listing->has_timed_out || listing->status ? EXIT_FAILED : EXIT_RAN;
}

static int save(const Arguments *arguments, const Inputs *inputs, Buffer *listing) {
    if (option_given(arguments, "stdout")) {
        buffer_char(listing, '\n'); // as CUTracer does
        return write_output(inputs, NULL, listing);
    }
    Buffer beside = {0};
    int status = name_beside(arguments->operands.items[0], &beside) ? EXIT_RAN : console_no_memory();
    const char *path = option_text(arguments, "output", beside.data);
    if (status == EXIT_RAN) status = write_output_as(inputs, path, (OutputOptions){.make_folders = true}, listing);
    if (status == EXIT_RAN) console_say("", "SASS written to %s", path);
    buffer_free(&beside);
    return status;
}

static int run(const Arguments *arguments) {
    const char *given = arguments->operands.items[0];
    Inputs inputs = {0};
    Buffer cubin = {0}, program = {0};
    TimedRun listing = {0};
    buffer_format(&cubin, "%s%s", *given == '-' ? "./" : "", given); // or nvdisasm would take it for a flag
    int status = buffer_seal(&cubin) ? inputs_add_file(&inputs, cubin.data, EXIT_USAGE) : console_no_memory();
    if (status == EXIT_RAN && !child_find(nvdisasm_name(), &program)) {
        console_say(
            "Error: ", "%s was not found. It comes with the CUDA toolkit; put it on the PATH or name it in NVDISASM",
            nvdisasm_name());
        status = EXIT_FAILED;
    }
    if (status == EXIT_RAN) status = disassemble(arguments, program.data, cubin.data, &listing);
    if (status == EXIT_RAN) status = save(arguments, &inputs, &listing.output);
    timed_run_free(&listing);
    buffer_free(&program);
    buffer_free(&cubin);
    inputs_free(&inputs);
    return status;
}

const Command SASS_COMMAND = {
    "sass", "CUBIN", 1, 1, "Disassemble a cubin with nvdisasm", {OPTIONS}, run, .example = "kernel.cubin --stdout",
};
