#include "cli/disassemble.h"

#include "cli/child.h"
#include "cli/launch.h"
#include "cli/timed_run.h"

const Option SOURCE_OPTIONS[] = {
    {"cubin", 0, OPTION_TEXT, "FILE",
     "A cubin or nvdisasm listing, for source lines (default: the one beside the trace)"},
    {0},
};

static bool run_nvdisasm(const char *program, const char *cubin, TimedRun *run, ws_error *error) {
    enum { MOST_SECONDS = 300 };
    if (!timed_run((const char *[]){program, "-gi", "-c", cubin, NULL}, MOST_SECONDS, RUN_COLLECTS_OUTPUT, run, error))
        return false;
    if (run->has_timed_out) return FAIL(error, WS_ERROR_IO, "nvdisasm took more than %d s", MOST_SECONDS);
    Text complaints = text_trim(buffer_view(&run->errors)), first = complaints;
    text_split(&complaints, '\n', &first);
    if (run->status)
        return FAIL(error, WS_ERROR_IO, "nvdisasm failed with exit status %d: %.*s", run->status, TEXT_ARGS(first));
    return buffer_seal(&run->output) || fail_memory(error);
}

char *disassemble_cubin(void *context, const char *cubin, ws_error *error) {
    (void)context;
    Buffer program = {0}, path = {0};
    TimedRun run = {0};
    char *listing = NULL;
    buffer_format(&path, "%s%s", *cubin == '-' ? "./" : "", cubin); // or nvdisasm would take it for a flag
    if (!buffer_seal(&path)) {
        fail_memory(error);
    } else if (!child_find(nvdisasm_name(), &program)) {
        error_set(error, WS_ERROR_IO,
                  "%s was not found; put it on the PATH, name it in NVDISASM, or give a saved listing",
                  nvdisasm_name());
    } else if (run_nvdisasm(program.data, path.data, &run, error)) {
        listing = run.output.data;
        run.output = (Buffer){0};
    }
    timed_run_free(&run);
    buffer_free(&program);
    buffer_free(&path);
    return listing;
}
