#include "instr/formats/entries.h"

#include <stdlib.h>

#define NAME(literal)                                                                                                  \
    { literal, sizeof(literal) - 1 }

static const Text TYPE_NAMES[ENTRY_TYPES] = {
    [ENTRY_OPCODE] = NAME("opcode_only"),
    [ENTRY_REGISTERS] = NAME("reg_trace"),
    [ENTRY_VALUES] = NAME("mem_value_trace"),
    [ENTRY_ADDRESSES] = NAME("mem_addr_trace"),
    [ENTRY_OLD_ADDRESSES] = NAME("mem_trace"),
    [ENTRY_SYNC] = NAME("sync_trace"),
    [ENTRY_TMA] = NAME("tma_trace"),
    [ENTRY_LAUNCH] = NAME("kernel_launch"),
    [ENTRY_OBSERVATION] = NAME("plan_observation"),
    [ENTRY_UNKNOWN] = NAME(""),
    [ENTRY_HEADER] = NAME("kernel_metadata"),
    [ENTRY_CALL_STACK] = NAME("callstack_def"),
    [ENTRY_COMPLETION] = NAME("capture_completion"),
    [ENTRY_PLAN] = NAME("plan_applied"),
    [ENTRY_PLAN_COMPLETION] = NAME("plan_capture_completion"),
};

// Older spellings come after the current one.
static const Field FIELDS[] = {
    {"type", FIELD_TYPE, NULL},         {"grid_launch_id", FIELD_LAUNCH_ID, NULL},   {"cta", FIELD_CTA, NULL},
    {"warp", FIELD_WARP, NULL},         {"opcode_id", FIELD_OPCODE_ID, NULL},        {"pc", FIELD_PC, NULL},
    {"sass", FIELD_SASS, NULL},         {"active_mask", FIELD_MASK, NULL},           {"ctx", FIELD_CTX, NULL},
    {"message_type", FIELD_TYPE, NULL}, {"kernel_launch_id", FIELD_LAUNCH_ID, NULL},
};

Text entry_type_name(EntryType type) {
    return TYPE_NAMES[type];
}

static NOINLINE EntryType any_type_of(Value name) {
    for (EntryType type = 0; type < ENTRY_TYPES; type++)
        if (value_is(name, TYPE_NAMES[type].data)) return type;
    return ENTRY_UNKNOWN;
}

EntryType entry_type_of(Value name) {
    Text text = value_inside(name);
    // Two overlapping words cover the name of every instruction type, which saves a call for each record.
    for (EntryType type = 0; name.kind == VALUE_PLAIN && entry_is_instruction(type); type++) {
        Text known = TYPE_NAMES[type];
        if (text.length == known.length && load64(text.data) == load64(known.data) &&
            load64(text_end(text) - 8) == load64(text_end(known) - 8))
            return type;
    }
    return any_type_of(name);
}

void field_list_init(FieldList *list) {
    memcpy(list->fields, FIELDS, sizeof FIELDS);
    list->count = COUNT_OF(FIELDS);
    list->slots = COMMON_FIELDS;
    list->has_args = false;
}

uint8_t field_list_slot(FieldList *list, const char *key) {
    const char *parent = text_starts(text_of(key), ARGS_PREFIX) ? "args" : NULL;
    if (parent) key += strlen(ARGS_PREFIX);
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->fields[i].key, key) && !list->fields[i].parent == !parent)
            return MIN(list->fields[i].slot, (uint8_t)OTHER_SLOT);
    if (list->slots == OTHER_SLOT) return OTHER_SLOT;
    if (parent && !list->has_args) list->fields[list->count++] = (Field){parent, NESTED_FIELDS, NULL};
    list->has_args |= parent != NULL;
    list->fields[list->count++] = (Field){key, (uint8_t)list->slots, parent};
    return (uint8_t)list->slots++;
}

Text field_current_key(Text key) {
    for (size_t i = COMMON_FIELDS; i < COUNT_OF(FIELDS); i++)
        if (text_is(key, FIELDS[i].key)) return text_of(FIELDS[FIELDS[i].slot].key);
    return key;
}

struct Entries {
    Chunks *chunks;
    const EntrySyntax *syntax;
    EntryHandler handler;
    ReadOptions options;
    EntryWorker *workers;
};

typedef struct Batch {
    Arena arena; // entries that are not in the input as they stand
    _Alignas(16) char of_handler[];
} Batch;

bool entries_deliver_copy(EntryWorker *worker, const Buffer *json, uint32_t line) {
    Text copy = json->failed ? (Text){0} : arena_copy(worker->arena, buffer_view(json));
    if (!copy.data) return fail_memory(&worker->piece->report.error);
    Scanner scanner = worker->scanner;
    scanner.end = text_end(copy);
    if (!scan_record(&scanner, worker->shapes, copy.data, &worker->entry.record))
        return fail_depth_limit(&worker->piece->report.error); // the one fault that writing it cannot have ruled out
    return entries_deliver(worker, copy, line);
}

bool entries_refuse(EntryWorker *worker, uint32_t line, DamageKind damage, Refusal refusal, Text detail) {
    const EntryHandler *handler = worker->handler;
    if (handler->refuse)
        return handler->refuse(handler->context, worker->batch, line, refusal, detail) ||
               fail_memory(&worker->piece->report.error);
    damage_note(&worker->piece->report.damage, damage, AT_LINE, line);
    return true;
}

static const char *guess_entry(void *context, Text text, size_t worker) {
    (void)worker;
    return ((Entries *)context)->syntax->guess(text);
}

static void parse_piece(void *context, Piece *piece, size_t index) {
    Entries *entries = context;
    EntryWorker *worker = &entries->workers[index];
    Batch *batch = piece->batch;
    arena_free(&batch->arena);
    entries->handler.clear(batch->of_handler);
    if (!worker->shapes) worker->shapes = shapes_new(entries->handler.fields->fields, entries->handler.fields->count);
    worker->scanner = scanner_make(entries->options.portable, true);
    worker->scanner.end = text_end(piece->text);
    worker->scanner.depth = 1;
    worker->handler = &entries->handler;
    worker->piece = piece;
    worker->batch = batch->of_handler;
    worker->arena = &batch->arena;
    worker->entry.damage = &piece->report.damage;
    worker->entry.worker = index;
    worker->entry.symbols = &worker->symbols;
    worker->entry.scratch = &worker->scratch;
    if (worker->shapes) entries->syntax->parse(worker, piece);
    if (!worker->shapes || worker->scratch.failed) fail_memory(&piece->report.error);
}

static void free_batch(void *context, void *memory) {
    Batch *batch = memory;
    ((Entries *)context)->handler.release(batch->of_handler);
    arena_free(&batch->arena);
}

Entries *entries_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options, EntryHandler handler,
                      Damage *damage, ws_error *error) {
    Entries *entries = malloc(sizeof *entries);
    EntryWorker *workers = calloc_aligned(options->threads, sizeof *workers);
    if (!entries || !workers) {
        free(entries);
        free(workers);
        fail_memory(error);
        return NULL;
    }
    *entries = (Entries){.syntax = syntax, .handler = handler, .options = *options, .workers = workers};
    ChunkParser parser = {
        entries, sizeof(Batch) + handler.batch_size, BETWEEN_RECORDS, AT_LINE, guess_entry, parse_piece, free_batch};
    entries->chunks = chunks_open(source, options, parser, damage, error);
    if (entries->chunks) return entries;
    entries_close(entries);
    return NULL;
}

void *entries_next(Entries *entries, uint64_t *first_line, ws_error *error) {
    Piece *piece = chunks_next(entries->chunks, error);
    if (!piece) return NULL;
    *first_line = piece->place;
    return ((Batch *)piece->batch)->of_handler;
}

void entries_close(Entries *entries) {
    if (!entries) return;
    chunks_close(entries->chunks);
    for (EntryWorker *worker = entries->workers; worker < entries->workers + entries->options.threads; worker++) {
        free(worker->shapes);
        symbols_free(&worker->symbols);
        buffer_free(&worker->repair.text);
        buffer_free(&worker->scratch);
        buffer_free(&worker->json);
        buffer_free(&worker->operands);
    }
    free(entries->workers);
    free(entries);
}
