#include "cli/convert.h"
#include "compat/compile_trace.h"

static int write_reports(const Inputs *inputs, CompileLog *log, const char *folder) {
    static const char *const NAMES[] = {"datalog.txt", "check_info.txt"};
    Buffer texts[2] = {0}, path = {0};
    int status = EXIT_RAN;
    compile_reports_write(log, &texts[0], &texts[1]);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++, path.length = 0) {
        buffer_format(&path, "%s/%s", folder, NAMES[i]);
        if (status == EXIT_RAN)
            status = buffer_seal(&path)
                         ? write_output_as(inputs, path.data, (OutputOptions){.make_folders = true}, &texts[i])
                         : console_no_memory();
        buffer_free(&texts[i]);
    }
    buffer_free(&path);
    return status;
}

// Upstream's first and last lines, for scripts that look for them.
static int announce(const CompileLog *log, const Damage *damage, const char *path, const char *report_folder) {
    Buffer text = {0};
    buffer_format(&text, "INFO: Found %zu matching log rows：\n", log->lines.count);
    if (damage->kinds & BIT(DAMAGE_UNFINISHED_BUILD))
        buffer_format(&text,
                      "[WARNING]: Some operator log reads failed.\nThey are in the trace, marked as incomplete.\n%s\n",
                      report_folder ? "Their lines are in check_info.txt."
                                    : "--reports FOLDER writes their lines to check_info.txt.");
    buffer_format(&text, "[SUCCESS]: JSON file generated: %s\n", path);
    int status = write_output(NULL, NULL, &text);
    buffer_free(&text);
    return status;
}

int convert_compile_log(Inputs *inputs, Source *source, Destination destination, const char *report_folder,
                        bool is_announced) {
    const char *path = inputs->files.items[0].path;
    ws_error error = {WS_OK};
    CompileLog log = {0};
    Damage damage = {0};
    Buffer json = {0};
    bool ok = compile_log_read(source, &log, &damage, &error);
    source_close(source);
    error_name_file(&error, path);
    int status = ok ? report_damage(inputs, path, &damage) : console_error(&error);
    is_announced &= strcmp(destination.path, "-") != 0;
    if (is_announced && error.status == WS_ERROR_FORMAT) {
        buffer_string(&json, "No matching log rows. Set ASCEND_GLOBAL_EVENT_ENABLE=1 for the build.\n");
        write_output(NULL, NULL, &json);
    }
    if (status == EXIT_RAN && report_folder) status = write_reports(inputs, &log, report_folder);
    if (status == EXIT_RAN) {
        compile_trace_write(&log, &json);
        status = write_output(inputs, destination.path, &json);
    }
    if (status == EXIT_RAN && is_announced) status = announce(&log, &damage, destination.path, report_folder);
    buffer_free(&json);
    compile_log_free(&log);
    return status;
}
