#include "compat/cutracer/entry_check.h"

#include "base/utf8.h"
#include "json/python.h"

enum { FAULTS_PER_ENTRY = 3, SHOWN_CHARACTERS = 50 };

static void clear_batch(void *memory) {
    CheckedBatch *batch = memory;
    batch->entries = batch->records = batch->syntax_faults = batch->schema_faults = 0;
    batch->faults.count = batch->checked.count = batch->words.length = batch->first_type_name.length = 0;
    batch->first_type = ENTRY_TYPES;
}

static void release_batch(void *memory) {
    CheckedBatch *batch = memory;
    ARRAY_FREE(batch->faults);
    ARRAY_FREE(batch->checked);
    buffer_free(&batch->words);
    buffer_free(&batch->first_type_name);
    schema_check_free(&batch->check);
}

// The fault's words are what has been written since `start`.
static bool add_fault(CheckedBatch *batch, uint32_t line, bool is_syntax, size_t start) {
    batch->words.failed |= !ARRAY_ADD(batch->faults, (LineFault){line, is_syntax, start, batch->words.length - start});
    return !batch->words.failed;
}

static Text first_characters(Text text, size_t count) {
    size_t length = 0;
    for (; count && length < text.length; count--)
        length += utf8_decode(text.data + length, text.length - length).length;
    return (Text){text.data, length};
}

static bool refuse_line(void *context, void *memory, uint32_t line, Refusal refusal, Text detail) {
    static const char *const WORDS[] = {"JSON decode error - ",
                                        "Unrecognized format: ", "Register values without header"};
    CheckedBatch *batch = memory;
    (void)context;
    if (batch->syntax_faults++ >= SHOWN_SYNTAX_FAULTS) return true;
    size_t start = batch->words.length;
    detail.length -= text_ends(detail, "\r");
    buffer_string(&batch->words, WORDS[refusal]);
    if (refusal != REFUSED_ORPHAN) buffer_text(&batch->words, first_characters(detail, SHOWN_CHARACTERS));
    return add_fault(batch, line, true, start);
}

typedef struct EntryFaults {
    CheckedBatch *batch;
    uint32_t line;
    size_t count;
} EntryFaults;

static bool add_schema_fault(void *context, Text path, Text message) {
    EntryFaults *faults = context;
    Buffer *words = &faults->batch->words;
    size_t start = words->length;
    buffer_string(words, "Schema error at '");
    buffer_text(words, path);
    buffer_string(words, "': ");
    buffer_text(words, message);
    faults->batch->schema_faults++;
    return add_fault(faults->batch, faults->line, false, start) && ++faults->count < FAULTS_PER_ENTRY;
}

static size_t schema_of(const EntryChecker *checker, const Entry *entry) {
    const Record *record = &entry->record;
    if (LIKELY(record_has(record, FIELD_OPCODE_ID)) || !entry_is_instruction(entry->type)) return entry->type;
    if (value_is(record_get(record, checker->source_type), "text")) return SCHEMA_FROM_TEXT;
    uint64_t of_tracer = BIT(FIELD_CTX) | BIT(FIELD_LAUNCH_ID) | BIT(checker->timestamp);
    return entry->type == ENTRY_OPCODE && !(record->present & of_tracer) && record_has(record, FIELD_WARP)
               ? SCHEMA_CUDA_GDB
               : entry->type;
}

static bool passes_by_slot(const SlotRules *rules, SchemaCheck *check, const Record *record) {
    if (record->present & ~rules->allowed || rules->required & ~record->present) return false;
    // The type chose the schema, so it needs no second look.
    for (uint64_t slots = record->present & ~BIT(FIELD_TYPE); slots; slots &= slots - 1) {
        int slot = __builtin_ctzll(slots);
        const Rule *rule = rules->of[slot];
        if (record->values[slot].kind == VALUE_DIGITS && rule_allows_all_digits(rule)) continue;
        if (!schema_check(check, rule, record->values[slot])) return false;
    }
    return true;
}

static bool passes_schema(const EntryChecker *checker, CheckedBatch *batch, const Entry *entry) {
    SchemaCheck *check = &batch->check;
    size_t schema = schema_of(checker, entry);
    check->code = checker->code;
    check->found = NULL;
    if (LIKELY(schema <= ENTRY_TMA && passes_by_slot(&checker->by_schema[schema], check, &entry->record))) return true;
    if (batch->schema_faults >= SHOWN_SCHEMA_FAULTS) return false;
    if (entry->type == ENTRY_UNKNOWN) {
        size_t start = batch->words.length;
        buffer_string(&batch->words, "Unknown message type '");
        if (record_has(&entry->record, FIELD_TYPE)) python_str(&batch->words, entry->record.values[FIELD_TYPE]);
        buffer_char(&batch->words, '\'');
        batch->schema_faults++;
        add_fault(batch, entry->line, false, start);
        return false;
    }
    EntryFaults faults = {batch, entry->line, 0};
    check->found = add_schema_fault;
    check->context = &faults;
    check->has_stopped = false;
    bool is_fine = schema_check(check, &SCHEMAS[schema].rule, entry->source);
    check->context = NULL;
    return is_fine;
}

static bool keep_entry(const EntryChecker *checker, CheckedBatch *batch, const Entry *entry) {
    CheckedEntry *checked = ARRAY_PUSH(batch->checked);
    if (!checked) return false;
    *checked = (CheckedEntry){
        .source = entry->source, .line = entry->line, .trace_index = NOT_RECORDED, .timestamp = NOT_RECORDED};
    value_to_uint(record_get(&entry->record, checker->trace_index), &checked->trace_index);
    value_to_uint(record_get(&entry->record, checker->timestamp), &checked->timestamp);
    if (!value_to_uints(record_get(&entry->record, FIELD_CTA), checked->cta, 3))
        checked->cta[0] = checked->cta[1] = checked->cta[2] = NOT_RECORDED;
    return cutracer_parse(entry, &checked->parsed);
}

static bool take_entry(void *context, void *memory, const Entry *entry) {
    const EntryChecker *checker = context;
    CheckedBatch *batch = memory;
    batch->entries++;
    if (entry_is_record(entry->type) && !batch->records++) {
        batch->first_type = entry->type;
        python_str(&batch->first_type_name, record_get(&entry->record, FIELD_TYPE));
    }
    // The text format has been checked line by line.
    if (checker->kind == FILE_NDJSON && !passes_schema(checker, batch, entry))
        return !batch->words.failed && !batch->check.message.failed;
    return !checker->gives_entries || keep_entry(checker, batch, entry);
}

EntryHandler entry_checker_init(EntryChecker *checker, FileKind kind, bool portable, bool gives_entries) {
    *checker = (EntryChecker){.code = scanner_make(portable, true).code, .kind = kind, .gives_entries = gives_entries};
    field_list_init(&checker->fields);
    checker->trace_index = field_list_slot(&checker->fields, "trace_index");
    checker->timestamp = field_list_slot(&checker->fields, "timestamp");
    checker->source_type = field_list_slot(&checker->fields, "source_type");
    for (EntryType type = 0; entry_is_instruction(type); type++) {
        SlotRules *rules = &checker->by_schema[type];
        size_t list = 0;
        for (const Property *property = NULL; (property = rule_next_property(&SCHEMAS[type].rule, &list, property));) {
            uint8_t slot = field_list_slot(&checker->fields, property->key);
            if (property->is_required) rules->required |= BIT(slot);
            if (slot == OTHER_SLOT) continue;
            rules->of[slot] = property->rule;
            rules->allowed |= BIT(slot);
        }
    }
    return (EntryHandler){checker,       &checker->fields, sizeof(CheckedBatch), clear_batch,
                          release_batch, take_entry,       refuse_line};
}
