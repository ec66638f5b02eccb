// A CUTracer trace as its entries: each one's JSON text and the fields that were asked for. A handler sees each entry
// on a worker thread and puts what it needs in a batch; the caller then gets the batches in file order.
#pragma once

#include "base/symbols.h"
#include "io/chunks.h"
#include "json/record.h"
#include "json/repair.h"

typedef enum EntryType {
    ENTRY_OPCODE,
    ENTRY_REGISTERS,
    ENTRY_VALUES,
    ENTRY_ADDRESSES,
    ENTRY_OLD_ADDRESSES,
    ENTRY_SYNC,
    ENTRY_TMA,
    // The types above are executed instructions.
    ENTRY_LAUNCH,
    ENTRY_OBSERVATION,
    ENTRY_UNKNOWN,
    // The types above are records. Those below say something about the records.
    ENTRY_HEADER,
    ENTRY_CALL_STACK,
    ENTRY_COMPLETION,
    ENTRY_PLAN,
    ENTRY_PLAN_COMPLETION,
    ENTRY_TYPES
} EntryType;

static inline bool entry_is_instruction(EntryType type) {
    return type <= ENTRY_TMA;
}

static inline bool entry_has_text_form(EntryType type) {
    return entry_is_instruction(type) && type != ENTRY_VALUES && type != ENTRY_SYNC && type != ENTRY_TMA;
}

static inline bool entry_is_record(EntryType type) {
    return type <= ENTRY_UNKNOWN;
}

// Empty for ENTRY_UNKNOWN.
Text entry_type_name(EntryType type);
EntryType entry_type_of(Value name);

// The slots that every handler has.
enum {
    FIELD_TYPE,
    FIELD_LAUNCH_ID,
    FIELD_CTA,
    FIELD_WARP,
    FIELD_OPCODE_ID,
    FIELD_PC,
    FIELD_SASS,
    FIELD_MASK,
    FIELD_CTX,
    COMMON_FIELDS
};

typedef struct FieldList {
    Field fields[2 * OTHER_SLOT];
    size_t count, slots;
    bool has_args;
} FieldList;

// A key may name a member of a timeline event's `args`, as in "args.device".
#define ARGS_PREFIX "args."

void field_list_init(FieldList *list);
// Finds or adds `key`, which must outlive the list. OTHER_SLOT if there is no slot left.
uint8_t field_list_slot(FieldList *list, const char *key);
// The key under which today's writer puts the field that an older spelling names; otherwise `key` itself.
Text field_current_key(Text key);

typedef struct Entry {
    Value source; // lives as long as the batch
    EntryType type;
    uint32_t line; // from the start of the batch
    Record record;
    Damage *damage; // of the batch
    size_t worker;
    Symbols *symbols; // these two belong to the worker
    Buffer *scratch;
} Entry;

typedef enum Refusal { REFUSED_SYNTAX, REFUSED_LINE, REFUSED_ORPHAN } Refusal;

// Functions give false if memory is short.
typedef struct EntryHandler {
    void *context;
    const FieldList *fields;
    size_t batch_size;
    void (*clear)(void *batch);
    void (*release)(void *batch);
    bool (*take)(void *context, void *batch, const Entry *entry);
    // If set, nothing is repaired or skipped: each bad line comes here. `detail` is the fault, or else the line.
    bool (*refuse)(void *context, void *batch, uint32_t line, Refusal refusal, Text detail);
} EntryHandler;

typedef struct EntryWorker {
    _Alignas(64) Scanner scanner; // aligned, so that two threads never share a cache line
    Shapes *shapes;
    Entry entry;
    Repair repair;
    Symbols symbols;
    Buffer scratch, json, operands; // the last two are for translating text
    // Of the piece being parsed.
    const EntryHandler *handler;
    Piece *piece;
    void *batch;
    Arena *arena;
} EntryWorker;

typedef struct EntrySyntax {
    bool (*recognize)(Text start);
    const char *(*guess)(Text text);
    void (*parse)(EntryWorker *worker, Piece *piece);
} EntrySyntax;

extern const EntrySyntax NDJSON_SYNTAX, TEXT_SYNTAX;

typedef struct Entries Entries;

Entries *entries_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options, EntryHandler handler,
                      Damage *damage, ws_error *error);
// The handler's next batch, valid until the next call. NULL at the end, or with `error` set.
void *entries_next(Entries *entries, uint64_t *first_line, ws_error *error);
void entries_close(Entries *entries);

// For syntaxes. Each is false once an error is set.
// Hands over the object that was just scanned into `worker->entry.record`.
static inline bool entries_deliver(EntryWorker *worker, Text source, uint32_t line) {
    Entry *entry = &worker->entry;
    entry->source = (Value){source.data, (uint32_t)source.length, VALUE_OBJECT};
    entry->type = entry_type_of(record_get(&entry->record, FIELD_TYPE));
    entry->line = line;
    if (UNLIKELY(source.length > LONGEST_RECORD)) return fail_record_limit(&worker->piece->report.error);
    return worker->handler->take(worker->handler->context, worker->batch, entry) ||
           fail_memory(&worker->piece->report.error);
}
// Hands over an object that was written here, by a repair or a translation.
bool entries_deliver_copy(EntryWorker *worker, const Buffer *json, uint32_t line);
// Tells a strict handler of a bad line; otherwise notes `damage`.
bool entries_refuse(EntryWorker *worker, uint32_t line, DamageKind damage, Refusal refusal, Text detail);
