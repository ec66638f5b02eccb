#include "compat/compile_trace.h"

#include <inttypes.h>

#include "json/emit.h"

static int by_process(const void *left, const void *right) {
    const CompileOperation *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->first_line, b->first_line);
}

static void add_event(const CompileOperation *operation, Text name, char phase, int64_t time, Buffer *out) {
    buffer_string(out,
                  text_ends(buffer_view(out), "[") ? "\n    {\n      \"optype\": " : ",\n    {\n      \"optype\": ");
    emit_string(out, operation->name.data ? operation->name : TEXT("unknown"));
    buffer_string(out, ",\n      \"name\": ");
    emit_string(out, name);
    buffer_format(out, ",\n      \"cat\": \"compile_op\",\n      \"ph\": \"%c\",\n      \"ts\": ", phase);
    emit_microseconds(out, time);
    buffer_format(out, ",\n      \"pid\": %" PRIu64 ",\n      \"tid\": %" PRIu64, operation->pid, operation->tid);
    if (phase == 'B') {
        buffer_string(out, ",\n      \"args\": {\n        \"tiling_key\": ");
        emit_string(out, operation->keys.data ? operation->keys : TEXT(""));
        buffer_string(out, operation->is_complete ? "\n      }" : ",\n        \"incomplete\": true\n      }");
    }
    buffer_string(out, "\n    }");
}

static void add_stages(const CompileOperation *operation, Buffer *out) {
    for (unsigned written = 0;;) {
        int next = -1;
        for (int stage = 0; stage < COMPILE_STAGES; stage++)
            if (!(written >> stage & 1) && operation->stages[stage].start != NO_TIME &&
                (next < 0 || operation->stages[stage].start < operation->stages[next].start))
                next = stage;
        if (next < 0) return;
        CompileSpan span = operation->stages[next];
        add_event(operation, text_of(COMPILE_STAGE_NAMES[next]), 'B', span.start, out);
        add_event(operation, text_of(COMPILE_STAGE_NAMES[next]), 'E', MAX(span.start, span.end), out);
        written |= 1U << next;
    }
}

void compile_trace_write(CompileLog *log, Buffer *out) {
    Buffer title = {0};
    ARRAY_SORT(log->operations, by_process);
    buffer_string(out, "{\n  \"traceEvents\": [");
    for (size_t i = 0; i < log->operations.count; i++, title.length = 0) {
        const CompileOperation *operation = &log->operations.items[i];
        compile_operation_title(operation, &title);
        add_event(operation, buffer_view(&title), 'B', operation->whole.start, out);
        add_stages(operation, out);
        add_event(operation, buffer_view(&title), 'E', operation->whole.end, out);
    }
    buffer_string(out, "\n  ]\n}");
    out->failed |= title.failed;
    buffer_free(&title);
}

static int lines_by_process(const void *left, const void *right) {
    const CompileLine *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->number, b->number);
}

static int lines_by_operation(const void *left, const void *right) {
    const CompileLine *a = left, *b = right;
    return a->operation != b->operation ? COMPARE(a->operation, b->operation) : COMPARE(a->number, b->number);
}

void compile_reports_write(CompileLog *log, Buffer *all_lines, Buffer *failed_operations) {
    enum { RULE_WIDTH = 71 };
    const CompileLine *lines = log->lines.items;
    ARRAY_SORT(log->lines, lines_by_process);
    for (size_t i = 0; i < log->lines.count; i++) {
        buffer_text(all_lines, lines[i].text);
        buffer_char(all_lines, '\n');
    }
    ARRAY_SORT(log->lines, lines_by_operation);
    for (size_t i = 0; i < log->lines.count && lines[i].operation != NONE; i++) {
        if (log->operations.items[lines[i].operation].is_complete) continue;
        buffer_text(failed_operations, lines[i].text);
        buffer_char(failed_operations, '\n');
        if (i + 1 < log->lines.count && lines[i + 1].operation == lines[i].operation) continue;
        buffer_repeat(failed_operations, "=", RULE_WIDTH);
        buffer_char(failed_operations, '\n');
    }
}
