#include "compat/cutracer/statistics.h"

#include <inttypes.h>

#include "instr/formats/entries.h"
#include "json/emit.h"

enum { TYPES, CONTEXTS, WARPS, SETS };

// A record's members, as symbols of its worker. NULL if it lacks one.
typedef struct Keys {
    Symbol *of[SETS];
} Keys;

typedef ARRAY(Keys) KeysBatch;

typedef struct Tally {
    Symbols sets[SETS];
    ARRAY(uint64_t) type_counts;
    uint64_t records;
} Tally;

static void clear_batch(void *batch) {
    ((KeysBatch *)batch)->count = 0;
}

static void release_batch(void *batch) {
    ARRAY_FREE(*(KeysBatch *)batch);
}

// CUTracer has other names for the records of a text trace.
static Text type_name(const Entry *entry, FileKind kind) {
    if (kind == FILE_TEXT && entry->type == ENTRY_REGISTERS) return TEXT("reg_info");
    if (kind == FILE_TEXT && entry->type == ENTRY_ADDRESSES) return TEXT("mem_access");
    Value type = record_get(&entry->record, FIELD_TYPE);
    return type.kind ? value_text(type, entry->scratch) : TEXT("unknown");
}

static bool take_entry(void *kind, void *batch, const Entry *entry) {
    static const uint8_t SLOTS[SETS] = {FIELD_TYPE, FIELD_CTX, FIELD_WARP};
    if (!entry_is_record(entry->type)) return true;
    Keys keys = {0};
    for (int set = 0; set < SETS; set++) {
        Value value = record_get(&entry->record, SLOTS[set]);
        if (set != TYPES && !value.kind) continue;
        Text key = set == TYPES ? type_name(entry, *(FileKind *)kind) : value_text(value, entry->scratch);
        if (!(keys.of[set] = symbols_intern(entry->symbols, key))) return false;
    }
    return ARRAY_ADD(*(KeysBatch *)batch, keys);
}

static bool pass_over(void *context, void *batch, uint32_t line, Refusal refusal, Text detail) {
    (void)context, (void)batch, (void)line, (void)refusal, (void)detail;
    return true;
}

// A worker's symbol may stand in several sets, so its link has a bit for each that it is not yet known to be in.
static bool count(Tally *tally, const Keys *keys) {
    for (int set = CONTEXTS; set < SETS; set++) {
        Symbol *key = keys->of[set];
        if (!key || !(key->link & BIT(set))) continue;
        key->link &= ~(uint32_t)BIT(set);
        if (!symbols_intern(&tally->sets[set], symbol_text(key))) return false;
    }
    uint32_t type = symbols_id(&tally->sets[TYPES], symbol_text(keys->of[TYPES]));
    if (type == NONE || !ARRAY_EXTEND(tally->type_counts, type + 1)) return false;
    tally->type_counts.items[type]++;
    tally->records++;
    return true;
}

static void write_tally(const Tally *tally, const Source *source, FileKind kind, Buffer *out) {
    buffer_format(out,
                  "{\"format\": \"%s\", \"compression\": \"%s\", \"record_count\": %" PRIu64 ", \"file_size\": %" PRIu64
                  ", \"message_types\": {",
                  kind == FILE_TEXT ? "text" : "json", compression_name(source->compression), tally->records,
                  source->file->is_regular ? source->file->size : source->file->stream.offset);
    for (uint32_t type = 0; type < tally->type_counts.count; type++) {
        buffer_string(out, type ? ", " : "");
        emit_string(out, symbols_text(&tally->sets[TYPES], type));
        buffer_format(out, ": %" PRIu64, tally->type_counts.items[type]);
    }
    buffer_format(out, "}, \"unique_ctxs\": %zu, \"unique_warps\": %zu}", tally->sets[CONTEXTS].by_id.count,
                  tally->sets[WARPS].by_id.count);
}

bool statistics_as_json(Source *source, FileKind kind, const ReadOptions *options, Buffer *out, ws_error *error) {
    FieldList fields;
    field_list_init(&fields);
    Damage damage = {0};
    Tally tally = {0};
    EntryHandler handler = {&kind, &fields, sizeof(KeysBatch), clear_batch, release_batch, take_entry, pass_over};
    Entries *entries =
        entries_open(source, kind == FILE_TEXT ? &TEXT_SYNTAX : &NDJSON_SYNTAX, options, handler, &damage, error);
    uint64_t line;
    for (const KeysBatch *batch; error->status == WS_OK && (batch = entries_next(entries, &line, error));)
        for (size_t i = 0; i < batch->count; i++)
            if (!count(&tally, &batch->items[i])) fail_memory(error);
    entries_close(entries);
    // The answer has no place for a warning.
    if (damage.kinds & (BIT(DAMAGE_COMPRESSION_CUT) | BIT(DAMAGE_COMPRESSION_CORRUPT)))
        error_set(error, WS_ERROR_FORMAT, "the compressed data is cut or corrupt, so records are missing");
    write_tally(&tally, source, kind, out);
    for (int set = 0; set < SETS; set++)
        symbols_free(&tally.sets[set]);
    ARRAY_FREE(tally.type_counts);
    return error->status == WS_OK;
}
