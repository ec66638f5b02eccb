#include "compat/cutracer/stress_report.h"

#include <inttypes.h>

#include "json/emit.h"

static void add_warpgroup(Buffer *out, Attempt attempt, const char *word_for_all) {
    if (attempt.warpgroup == ALL_WARPGROUPS)
        buffer_string(out, word_for_all);
    else
        buffer_int(out, attempt.warpgroup);
}

bool stress_name_file(const StressReport *report, const char *name, Buffer *path) {
    path->length = 0;
    buffer_format(path, "%s%s%s", report->folder, text_ends(text_of(report->folder), "/") ? "" : "/", name);
    return buffer_seal(path);
}

bool stress_name_dump(const StressReport *report, Attempt attempt, Buffer *path) {
    if (!stress_name_file(report, "delay-", path)) return false;
    buffer_format(path, "%" PRId64 "-wg-", attempt.delay_ns);
    add_warpgroup(path, attempt, "None");
    buffer_format(path, "-attempt-%" PRId64 ".json", attempt.index);
    return buffer_seal(path);
}

static void add_section(Buffer *out, const char *name, Text text) {
    if (!text.length) return;
    buffer_format(out, "--- %s ---\n", name);
    buffer_text(out, text);
    buffer_char(out, '\n');
}

void stress_log_entry(Attempt attempt, Text output, Text errors, const char *problem, Buffer *out) {
    buffer_format(out, "=== delay_ns=%" PRId64 " warpgroup=", attempt.delay_ns);
    add_warpgroup(out, attempt, "all");
    buffer_format(out, " attempt=%" PRId64 " ===\n", attempt.index);
    add_section(out, "stdout", output);
    add_section(out, "stderr", errors);
    add_section(out, "error", text_of(problem));
}

static double reproduction_rate(const StressReport *report) {
    return report->completed ? (double)report->reproductions / (double)report->completed : 0;
}

static void add_first_hit(const StressReport *report, Buffer *out) {
    Buffer path = {0};
    out->failed |= !stress_name_dump(report, report->first_hit, &path);
    buffer_string(out, "{\n    \"config_path\": ");
    emit_string(out, buffer_view(&path));
    buffer_format(out, ",\n    \"delay_ns\": %" PRId64 ",\n    \"warpgroup_id\": ", report->first_hit.delay_ns);
    add_warpgroup(out, report->first_hit, "null");
    buffer_string(out, ",\n    \"enable_prob\": ");
    emit_real(out, report->enable_probability);
    buffer_format(out, ",\n    \"attempt_index\": %" PRId64 "\n  }", report->first_hit.index);
    buffer_free(&path);
}

void stress_report_as_json(const StressReport *report, Buffer *out) {
    buffer_format(out,
                  "{\n  \"reproduced\": %s,\n  \"completed_trials\": %" PRIu64 ",\n  \"reproductions\": %" PRIu64
                  ",\n  \"infra_errors\": %" PRIu64 ",\n  \"timed_out\": %" PRIu64 ",\n  \"reproduction_rate\": ",
                  report->reproductions ? "true" : "false", report->completed, report->reproductions, report->faults,
                  report->timeouts);
    emit_real(out, reproduction_rate(report));
    buffer_string(out, ",\n  \"triggering_config\": ");
    if (report->reproductions)
        add_first_hit(report, out);
    else
        buffer_string(out, "null");
    buffer_string(out, "\n}\n");
}

void stress_report_as_text(const StressReport *report, const char *saved_config, Buffer *out) {
    if (!report->reproductions) {
        buffer_format(out,
                      "Not reproduced across %" PRIu64 " trial(s) (%" PRIu64
                      " infra error(s)). No triggering config saved.\n",
                      report->completed, report->faults);
        return;
    }
    buffer_format(out, "Reproduced: delay_ns=%" PRId64 " warpgroup=", report->first_hit.delay_ns);
    add_warpgroup(out, report->first_hit, "None");
    buffer_format(out, " rate=%.2f -> %s\n", reproduction_rate(report), saved_config);
}
