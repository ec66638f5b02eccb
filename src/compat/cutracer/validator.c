// Gathers the workers' findings in file order, and reports those of the first stage that fails.
#include <inttypes.h>
#include <stdlib.h>

#include "compat/cutracer/deep_check.h"
#include "compat/cutracer/entry_check.h"

enum { SHOWN_TEXT_FAULTS = 10 };

struct Validator {
    Source *source;
    Entries *entries;
    EntryChecker checker;
    InstrTrace trace;
    Resolver resolver;
    CheckedBatch *batch;
    size_t given; // of the batch's entries
    uint64_t first_line;

    uint64_t entry_count, records, syntax_fault_count;
    EntryType first_type;
    Buffer first_type_name;
    Messages syntax_faults, schema_faults;
    uint64_t last_schema_line;
};

Validator *validator_open(Source *source, FileKind kind, const ReadOptions *options, bool gives_entries,
                          ws_error *error) {
    Validator *validator = calloc(1, sizeof *validator);
    if (!validator) {
        fail_memory(error);
        return NULL;
    }
    validator->source = source;
    validator->resolver = resolver_make(&validator->trace);
    validator->first_type = ENTRY_TYPES;
    EntryHandler handler = entry_checker_init(&validator->checker, kind, options->portable, gives_entries);
    validator->entries = entries_open(source, kind == FILE_TEXT ? &TEXT_SYNTAX : &NDJSON_SYNTAX, options, handler,
                                      &validator->trace.damage, error);
    if (validator->entries) return validator;
    validator_close(validator);
    return NULL;
}

void validator_close(Validator *validator) {
    if (!validator) return;
    entries_close(validator->entries);
    resolver_free(&validator->resolver);
    instr_trace_free(&validator->trace);
    buffer_free(&validator->first_type_name);
    messages_free(&validator->syntax_faults);
    messages_free(&validator->schema_faults);
    free(validator);
}

const InstrTrace *validator_trace(const Validator *validator) {
    return &validator->trace;
}

// The entry that reaches the limit still has all its faults shown.
static bool is_shown(Validator *validator, const LineFault *fault, uint64_t line) {
    if (fault->is_syntax) return validator->syntax_faults.texts.count < SHOWN_SYNTAX_FAULTS;
    if (validator->schema_faults.texts.count < SHOWN_SCHEMA_FAULTS) validator->last_schema_line = line;
    return line == validator->last_schema_line;
}

static void gather(Validator *validator, const CheckedBatch *batch) {
    validator->entry_count += batch->entries;
    validator->records += batch->records;
    validator->syntax_fault_count += batch->syntax_faults;
    if (validator->first_type == ENTRY_TYPES) {
        validator->first_type = batch->first_type;
        buffer_text(&validator->first_type_name, buffer_view(&batch->first_type_name));
    }
    for (size_t i = 0; i < batch->faults.count; i++) {
        const LineFault *fault = &batch->faults.items[i];
        if (!is_shown(validator, fault, validator->first_line + fault->line)) continue;
        Buffer text = {0};
        buffer_format(&text, "Line %" PRIu64 ": ", validator->first_line + fault->line);
        buffer_add(&text, batch->words.data + fault->start, fault->length);
        messages_take(fault->is_syntax ? &validator->syntax_faults : &validator->schema_faults, &text);
    }
}

const CheckedEntry *validator_next(Validator *validator, ws_error *error) {
    while (!validator->batch || validator->given == validator->batch->checked.count) {
        validator->batch = entries_next(validator->entries, &validator->first_line, error);
        validator->given = 0;
        if (!validator->batch) return NULL;
        gather(validator, validator->batch);
    }
    CheckedEntry *entry = &validator->batch->checked.items[validator->given++];
    entry->line += validator->first_line;
    bool ok = entry->parsed.is_usable ? cutracer_resolve(&validator->resolver, &entry->parsed, &entry->record)
                                      : cutracer_resolve_other(&validator->resolver, entry->parsed.type, entry->source);
    return ok || fail_memory(error) ? entry : NULL;
}

static void add_joined(Buffer *text, const char *title, const Messages *faults, size_t most) {
    buffer_string(text, title);
    for (size_t i = 0; i < MIN(faults->texts.count, most); i++) {
        buffer_char(text, '\n');
        buffer_text(text, faults->texts.items[i]);
    }
}

static void finish_text(Validator *validator, Validation *validation) {
    Buffer text = {0};
    if (!validator->records) messages_add(&validation->errors, "No trace records found in file");
    if (!validator->records || !validator->syntax_fault_count) return;
    add_joined(&text, "Text format validation failed:", &validator->syntax_faults, SHOWN_TEXT_FAULTS);
    if (validator->syntax_fault_count > SHOWN_TEXT_FAULTS)
        buffer_format(&text, "\n... (showing first %d of %" PRIu64 " errors)", SHOWN_TEXT_FAULTS,
                      validator->syntax_fault_count);
    messages_take(&validation->errors, &text);
}

static void finish_ndjson(Validator *validator, Validation *validation) {
    Messages *errors = &validation->errors;
    Buffer text = {0};
    if (validator->syntax_fault_count || validator->first_type == ENTRY_UNKNOWN)
        validation->records = validator->entry_count;
    if (validator->syntax_fault_count) {
        for (size_t i = 0; i < validator->syntax_faults.texts.count; i++)
            messages_add(errors, "%.*s", TEXT_ARGS(validator->syntax_faults.texts.items[i]));
        if (validator->syntax_fault_count > SHOWN_SYNTAX_FAULTS)
            messages_add(errors, "... (showing first %d of %" PRIu64 " errors)", SHOWN_SYNTAX_FAULTS,
                         validator->syntax_fault_count);
    } else if (!validator->entry_count) {
        messages_add(errors, "No valid JSON records found in file");
    } else if (validator->first_type == ENTRY_UNKNOWN) {
        messages_add(errors, "Unknown message type in file: %.*s", TEXT_ARGS(buffer_view(&validator->first_type_name)));
    } else {
        if (validator->records) validation->message_type = entry_type_name(validator->first_type);
        if (!validator->schema_faults.texts.count) return;
        add_joined(&text, "Schema validation failed:", &validator->schema_faults, SIZE_MAX);
        if (validator->schema_faults.texts.count >= SHOWN_SCHEMA_FAULTS)
            buffer_format(&text, "\n... (showing first %d errors)", SHOWN_SCHEMA_FAULTS);
        messages_take(errors, &text);
    }
}

static void add_reading_errors(const Damage *damage, Messages *errors) {
    for (DamageKind kind = DAMAGE_COMPRESSION_CUT; kind <= DAMAGE_UTF16; kind++) {
        static const char *const WORDS[] = {"the compressed data is truncated", "the compressed data is corrupt",
                                            "invalid UTF-16"};
        if (damage->kinds & BIT(kind))
            messages_add(errors, "File reading error: %s at byte %" PRIu64, WORDS[kind], damage->of[kind].first.value);
    }
}

bool validator_finish(Validator *validator, Validation *validation, ws_error *error) {
    const FileStream *file = validator->source->file;
    *validation = (Validation){.kind = validator->checker.kind,
                               .records = validator->records,
                               .file_size = file->is_regular ? file->size : file->stream.offset,
                               .compression = validator->source->compression};
    if (error->status != WS_OK) return false;
    add_reading_errors(&validator->trace.damage, &validation->errors);
    (validation->kind == FILE_TEXT ? finish_text : finish_ndjson)(validator, validation);
    bool failed = validation->errors.failed || validator->syntax_faults.failed || validator->schema_faults.failed;
    return !failed || fail_memory(error);
}

bool validate_trace(Source *source, FileKind kind, const ReadOptions *options, bool is_deep, Validation *validation,
                    ws_error *error) {
    *validation = (Validation){0};
    Validator *validator = validator_open(source, kind, options, is_deep, error);
    if (!validator) return false;
    DeepCheck deep = {0};
    for (const CheckedEntry *entry; error->status == WS_OK && (entry = validator_next(validator, error));)
        if (!deep_check_entry(&deep, &validator->trace, entry)) fail_memory(error);
    // An entry that failed its schema would show as a gap, so these checks wait for the others to pass.
    if (validator_finish(validator, validation, error) && !validation->errors.texts.count)
        deep_check_report(&deep, &validation->errors);
    deep_check_free(&deep);
    validator_close(validator);
    return error->status == WS_OK && (!validation->errors.failed || fail_memory(error));
}
