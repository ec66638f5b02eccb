#include "compat/cutracer/reduce_report.h"

#include <inttypes.h>
#include <time.h>

#include "base/utf8.h"
#include "json/emit.h"

enum { RULE_WIDTH = 60, SASS_WIDTH = 50 };

static void add_title(Buffer *out, const char *title) {
    buffer_repeat(out, "=", RULE_WIDTH);
    buffer_format(out, "\n %s\n", title);
    buffer_repeat(out, "=", RULE_WIDTH);
    buffer_char(out, '\n');
}

static void add_visible(Buffer *out, const char *before, Value string) {
    Buffer scratch = {0};
    buffer_string(out, before);
    utf8_append_visible(out, value_text(string, &scratch));
    out->failed |= scratch.failed;
    buffer_free(&scratch);
}

static const DelayPoint *kept_point(const ReduceReport *report, size_t position) {
    return &report->config->points.items[report->reduction->kept.indices[position]];
}

void reduce_report_opening(const ReduceReport *report, Buffer *out) {
    add_title(out, "CUTRACER REDUCE");
    buffer_format(out, "Config: %s\nTest script: %s\nStrategy: %s\n", report->config_path, report->test,
                  report->strategy);
    if (report->reduction->votes > 1) buffer_format(out, "Confidence runs: %" PRIu64 "\n", report->reduction->votes);
    buffer_format(out, "\n\nStarting %s reduction...\n\n", report->strategy);
}

void reduce_report_step(const ReduceReport *report, StepKind kind, size_t which, Buffer *out) {
    size_t total = report->config->points.count;
    if (kind == STEP_CHUNK_SUFFICES || kind == STEP_CHUNK_DROPPED) {
        buffer_format(out, "  [%zu/%zu points] Chunk %zu %s\n", report->reduction->kept.count, total, which + 1,
                      kind == STEP_CHUNK_SUFFICES ? "triggers alone" : "not needed");
        return;
    }
    Buffer sass = {0};
    add_visible(&sass, "", report->config->points.items[which].sass);
    Text shown = utf8_fit(buffer_view(&sass), SASS_WIDTH);
    buffer_format(out, "[%zu/%zu] %.*s", which + 1, total, TEXT_ARGS(shown));
    buffer_repeat(out, " ", SASS_WIDTH - utf8_width(shown));
    buffer_string(out, kind == STEP_POINT_ESSENTIAL ? " ESSENTIAL\n" : "   not essential\n");
    out->failed |= sass.failed;
    buffer_free(&sass);
}

void reduce_report_closing(const ReduceReport *report, Buffer *out) {
    size_t essential = report->reduction->kept.count;
    buffer_char(out, '\n');
    add_title(out, "REDUCTION COMPLETE");
    if (essential)
        buffer_format(out, "\nFound %zu essential point(s):\n\n", essential);
    else
        buffer_string(out, "\nNo essential points found.\n    The race shows even with every delay switched off.\n");
    for (size_t i = 0; i < essential; i++) {
        const DelayPoint *point = kept_point(report, i);
        buffer_format(out, "  %zu.", i + 1);
        add_visible(out, " ", point->sass);
        add_visible(out, "\n     PC: ", point->pc);
        add_visible(out, "\n     Kernel: ", point->kernel_name);
        buffer_string(out, "\n\n");
    }
    buffer_format(out, "\nReport saved to: %s\nMinimal config saved to: %s\n", report->report_path,
                  report->minimal_path);
    buffer_format(out, "\nStats:\n   Strategy: %s\n   Total points: %zu\n   Minimal set: %zu\n   Iterations: %zu\n\n",
                  report->strategy, report->config->points.count, essential, report->reduction->iterations);
}

static void add_local_time(Buffer *out) {
    struct timespec now;
    struct tm local;
    char seconds[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    if (localtime_r(&now.tv_sec, &local)) strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &local);
    buffer_format(out, "\"%s.%06ld\"", seconds, now.tv_nsec / 1000);
}

static void add_point(Buffer *out, const DelayPoint *point) {
    const struct {
        const char *key;
        Value value;
    } members[] = {{"kernel_key", point->kernel_key},
                   {"kernel_name", point->kernel_name},
                   {"pc_offset", point->pc},
                   {"sass", point->sass}};
    buffer_string(out, "\n    {");
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        buffer_format(out, "\n      \"%s\": ", members[i].key);
        emit_compact(out, members[i].value);
        buffer_char(out, ',');
    }
    buffer_format(out, "\n      \"delay_ns\": %" PRIu64 "\n    }", point->delay_ns);
}

void reduce_report_as_json(const ReduceReport *report, Buffer *out) {
    size_t essential = report->reduction->kept.count;
    buffer_string(out, "{\n  \"metadata\": {\n    \"timestamp\": ");
    add_local_time(out);
    buffer_string(out, ",\n    \"config_file\": ");
    emit_string(out, text_of(report->config_path));
    buffer_string(out, ",\n    \"test_script\": ");
    emit_string(out, text_of(report->test));
    buffer_format(out,
                  ",\n    \"source_file\": null\n  },\n  \"summary\": {\n    \"total_points\": %zu,\n"
                  "    \"essential_points\": %zu,\n    \"iterations\": %zu\n  },\n  \"essential_delay_points\": [",
                  report->config->points.count, essential, report->reduction->iterations);
    for (size_t i = 0; i < essential; i++) {
        add_point(out, kept_point(report, i));
        buffer_string(out, i + 1 < essential ? "," : "\n  ");
    }
    buffer_string(out, "],\n  \"minimal_config_path\": ");
    emit_string(out, text_of(report->minimal_path));
    buffer_string(out, "\n}\n");
}
