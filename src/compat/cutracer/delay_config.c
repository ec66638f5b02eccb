// Validating the file in which CUTracer records its random delays.
#include "compat/cutracer/schema.h"
#include "compat/cutracer/validation.h"

enum { MOST_FAULTS = 10 };

typedef struct Faults {
    Buffer text;
    size_t count;
} Faults;

bool is_delay_config(Text start) {
    bool has_own_key = text_find(start, "\"delay_ns\"") || text_find(start, "\"instrumentation_points\"") ||
                       (text_find(start, "\"kernels\"") && text_find(start, "\"version\""));
    return text_starts(text_trim(start), "{") && has_own_key && !text_find(start, "\"traceEvents\"") &&
           !NDJSON_SYNTAX.recognize(start);
}

static bool add_fault(void *context, Text path, Text message) {
    Faults *faults = context;
    buffer_format(&faults->text, "%s\nSchema error at '%.*s': %.*s",
                  faults->count ? "" : "Schema validation failed:", TEXT_ARGS(path), TEXT_ARGS(message));
    if (++faults->count < MOST_FAULTS) return true;
    buffer_format(&faults->text, "\n... (showing first %d errors)", MOST_FAULTS);
    return false;
}

static uint64_t count_points(Value config) {
    uint64_t count = 0;
    Value key, kernel, point;
    for (Cursor kernels = cursor_of_object(value_member(config, "kernels")); cursor_member(&kernels, &key, &kernel);)
        for (Cursor points = cursor_of_object(value_member(kernel, "instrumentation_points"));
             cursor_member(&points, &key, &point);)
            count++;
    return count;
}

static bool check_text(Text text, Validation *validation, ws_error *error) {
    Scanner scanner = scanner_make(false, false);
    scanner.end = text_end(text);
    Value config;
    const char *after = scan_value(&scanner, scan_space(&scanner, text.data), &config);
    if (after && scan_space(&scanner, after) != scanner.end)
        after = scan_fail(&scanner, FAULT_TRAILING_TEXT, scan_space(&scanner, after));
    if (!after && scanner.fault == FAULT_DEPTH) return fail_depth_limit(error);
    if (!after) {
        size_t line = 1;
        for (const char *at = text.data; at < scanner.fault_at; at++)
            line += *at == '\n';
        messages_add(&validation->errors, "Line %zu: JSON decode error - %s", line,
                     scan_ran_out(&scanner) ? "unexpected end of data" : fault_words(scanner.fault));
        return true;
    }
    Faults faults = {0};
    SchemaCheck check = {.code = scanner.code, .found = add_fault, .context = &faults};
    if (!schema_check(&check, &SCHEMAS[SCHEMA_DELAY_CONFIG].rule, config))
        messages_take(&validation->errors, &faults.text);
    validation->records = count_points(config);
    validation->message_type = TEXT("delay_config");
    return schema_check_free(&check) || fail_memory(error);
}

bool validate_delay_config(Source *source, Validation *validation, ws_error *error) {
    *validation = (Validation){.kind = FILE_DELAY_CONFIG, .compression = source->compression};
    Buffer text = {0};
    Damage damage = {0};
    while (source_append(source, &text, &damage, error))
        if (text.length > LONGEST_RECORD && !fail_record_limit(error)) break;
    validation->file_size = source->file->stream.offset;
    if (damage.kinds)
        messages_add(&validation->errors, "File reading error: the compression or the encoding is damaged");
    bool ok = error->status == WS_OK && check_text(buffer_view(&text), validation, error);
    buffer_free(&text);
    return ok && (!validation->errors.failed || fail_memory(error));
}
