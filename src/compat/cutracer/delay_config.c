#include "compat/cutracer/delay_config.h"

#include "compat/cutracer/schema.h"
#include "compat/cutracer/validation.h"
#include "trace/format.h"

enum { MOST_FAULTS = 10 };

typedef struct Faults {
    Buffer text;
    size_t count;
} Faults;

bool is_delay_config(Text start) {
    bool has_own_key = text_find(start, "\"delay_ns\"") || text_find(start, "\"instrumentation_points\"") ||
                       (text_find(start, "\"kernels\"") && text_find(start, "\"version\""));
    return text_starts(text_trim(start), "{") && has_own_key && !text_find(start, "\"traceEvents\"") &&
           !format_is(format_of_start(start), "cutracer");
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

// `config` is left absent, with a message, if the text is not JSON.
static bool parse_text(Text text, Value *config, Messages *errors, ws_error *error) {
    Scanner scanner = scanner_make(false, false);
    scanner.end = text_end(text);
    const char *after = scan_value(&scanner, scan_space(&scanner, text.data), config);
    if (after && scan_space(&scanner, after) != scanner.end)
        after = scan_fail(&scanner, FAULT_TRAILING_TEXT, scan_space(&scanner, after));
    if (after) return true;
    *config = (Value){0};
    if (scanner.fault == FAULT_DEPTH) return fail_depth_limit(error);
    size_t line = 1;
    for (const char *at = text.data; at < scanner.fault_at; at++)
        line += *at == '\n';
    messages_add(errors, "Line %zu: JSON decode error - %s", line,
                 scan_ran_out(&scanner) ? "unexpected end of data" : fault_words(scanner.fault));
    return true;
}

static bool read_config(Source *source, Buffer *text, Value *config, Messages *errors, ws_error *error) {
    Damage damage = {0};
    while (source_append(source, text, &damage, error))
        if (text->length > LONGEST_RECORD && !fail_record_limit(error)) break;
    if (damage.kinds) messages_add(errors, "File reading error: the compression or the encoding is damaged");
    if (!buffer_seal(text)) return fail_memory(error);
    return error->status == WS_OK && parse_text(buffer_view(text), config, errors, error);
}

static bool check_schema(Value config, SchemaFaultFn *found, void *context, ws_error *error) {
    SchemaCheck check = {.code = scanner_make(false, false).code, .found = found, .context = context};
    schema_check(&check, &SCHEMAS[SCHEMA_DELAY_CONFIG].rule, config);
    return schema_check_free(&check) || fail_memory(error);
}

bool validate_delay_config(Source *source, Validation *validation, ws_error *error) {
    *validation = (Validation){.kind = FILE_DELAY_CONFIG, .compression = source->compression};
    Buffer text = {0};
    Value config = {0};
    bool ok = read_config(source, &text, &config, &validation->errors, error);
    validation->file_size = source->file->stream.offset;
    if (ok && config.kind != VALUE_ABSENT) {
        Faults faults = {0};
        ok = check_schema(config, add_fault, &faults, error);
        if (faults.count) messages_take(&validation->errors, &faults.text);
        validation->records = count_points(config);
        validation->message_type = TEXT("delay_config");
    }
    buffer_free(&text);
    return ok && (!validation->errors.failed || fail_memory(error));
}

static bool keep_first_fault(void *errors, Text path, Text message) {
    messages_add(errors, "Schema error at '%.*s': %.*s", TEXT_ARGS(path), TEXT_ARGS(message));
    return false;
}

static Value string_or(Value value, Value fallback) {
    return value_is_string(value) ? value : fallback;
}

static bool list_points(DelayConfig *config, Value root) {
    static const char NO_SASS[2 + PADDING] = "\"\"";
    uint64_t longest = 0;
    Value key, kernel, pc, entry;
    for (Cursor kernels = cursor_of_object(value_member(root, "kernels")); cursor_member(&kernels, &key, &kernel);) {
        Value name = string_or(value_member(kernel, "kernel_name"), key);
        for (Cursor points = cursor_of_object(value_member(kernel, "instrumentation_points"));
             cursor_member(&points, &pc, &entry);) {
            DelayPoint point = {key, name, pc, string_or(value_member(entry, "sass"), (Value){NO_SASS, 2, VALUE_PLAIN}),
                                value_member(entry, "on")};
            if (!value_to_uint(value_member(entry, "delay"), &point.delay_ns)) point.delay_ns = 0;
            longest = MAX(longest, point.delay_ns);
            config->has_cluster_seeds |= value_member(entry, "cluster_seed").kind != VALUE_ABSENT;
            if (value_is_true(point.on) && !ARRAY_ADD(config->points, point)) return false;
        }
    }
    if (!value_to_uint(value_member(root, "delay_ns"), &config->delay_ns) || !config->delay_ns)
        config->delay_ns = longest;
    return true;
}

bool delay_config_load(DelayConfig *config, const char *path, bool checks_schema, ws_error *error) {
    *config = (DelayConfig){0};
    Messages faults = {0};
    Value root = {0};
    Source *source = source_open(path, error);
    bool ok = source && read_config(source, &config->text, &root, &faults, error);
    if (ok && checks_schema && root.kind != VALUE_ABSENT) ok = check_schema(root, keep_first_fault, &faults, error);
    if (ok && faults.texts.count)
        ok = FAIL(error, WS_ERROR_FORMAT, "invalid delay config: %.*s", TEXT_ARGS(faults.texts.items[0]));
    if (ok && (faults.failed || !list_points(config, root))) ok = fail_memory(error);
    if (!ok) error_name_file(error, path);
    source_close(source);
    messages_free(&faults);
    return ok;
}

void delay_config_write(const DelayConfig *config, PointSet kept, Buffer *out) {
    const char *copied = buffer_view(&config->text).data;
    for (size_t index = 0, next = 0; index < config->points.count; index++) {
        if (next < kept.count && kept.indices[next] == index) {
            next++;
            continue;
        }
        Text on = value_source(config->points.items[index].on);
        buffer_text(out, text_between(copied, on.data));
        buffer_string(out, "false");
        copied = text_end(on);
    }
    buffer_text(out, text_between(copied, text_end(buffer_view(&config->text))));
}

void delay_config_free(DelayConfig *config) {
    buffer_free(&config->text);
    ARRAY_FREE(config->points);
}
