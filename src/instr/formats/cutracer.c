#include "instr/formats/cutracer.h"

#include <stdlib.h>

ALWAYS_INLINE bool parse_small(Value value, uint32_t *number) {
    uint64_t wide;
    if (!value_to_address(value, &wide) || wide > UINT32_MAX) return false;
    *number = (uint32_t)wide;
    return true;
}

static bool parse_cta(Value value, uint32_t cta[3]) {
    uint64_t wide[3];
    if (!value_to_uints(value, wide, 3) || (wide[0] | wide[1] | wide[2]) > UINT32_MAX) return false;
    for (int axis = 0; axis < 3; axis++)
        cta[axis] = (uint32_t)wide[axis];
    return true;
}

ALWAYS_INLINE bool parse_place(const Record *record, ParsedEntry *parsed) {
    // cuda-gdb's samples have no context or launch, and their mask is free text.
    parsed->is_local = !(record->present & (BIT(FIELD_CTX) | BIT(FIELD_LAUNCH_ID) | BIT(FIELD_OPCODE_ID))) &&
                       record_has(record, FIELD_CTA);
    parsed->has_pc = value_to_address(record_get(record, FIELD_PC), &parsed->pc);
    parsed->has_mask = parse_small(record_get(record, FIELD_MASK), &parsed->mask);
    parse_small(record_get(record, FIELD_OPCODE_ID), &parsed->opcode_id);
    if (UNLIKELY(parsed->is_local)) {
        uint32_t cta[3];
        parsed->source = record->values[FIELD_CTA];
        if (!parse_cta(parsed->source, cta)) return false;
    } else if (!parsed->has_mask && record_has(record, FIELD_MASK)) {
        return false;
    }
    if (record_has(record, FIELD_LAUNCH_ID) && !value_to_uint(record->values[FIELD_LAUNCH_ID], &parsed->launch_id))
        return false;
    if (!parsed->has_pc && record_has(record, FIELD_PC)) return false;
    return parse_small(record_get(record, FIELD_WARP), &parsed->warp);
}

static bool says_incomplete(const Entry *entry) {
    return entry->type == ENTRY_COMPLETION && value_is(value_member(entry->source, "status"), "incomplete");
}

bool cutracer_parse(const Entry *entry, ParsedEntry *parsed) {
    *parsed = (ParsedEntry){.source = entry->source,
                            .launch_id = NO_LAUNCH_ID,
                            .opcode_id = NONE,
                            .mask = ALL_LANES,
                            .line = entry->line,
                            .type = (uint8_t)entry->type};
    // What `query --fields` writes need not have a type.
    if (UNLIKELY(!record_has(&entry->record, FIELD_TYPE)) && record_has(&entry->record, FIELD_WARP))
        parsed->type = ENTRY_OPCODE;
    if (UNLIKELY(!entry_is_instruction(entry->type) && entry->type != ENTRY_UNKNOWN)) {
        if (says_incomplete(entry)) damage_note(entry->damage, DAMAGE_INCOMPLETE_CAPTURE, AT_LINE, entry->line);
        return true;
    }
    parsed->is_usable = parse_place(&entry->record, parsed);
    Value sass = record_get(&entry->record, FIELD_SASS);
    if (!value_is_string(sass)) return true;
    parsed->sass = symbols_intern(entry->symbols, value_text(sass, entry->scratch));
    return parsed->sass != NULL;
}

// A header comes before its launch's id is known. Files from before there were headers mix launches.
static NOINLINE bool switch_launch(Resolver *resolver, uint64_t id) {
    InstrTrace *trace = resolver->trace;
    uint32_t known = map_get(&resolver->launches, id);
    if (known != NONE) {
        resolver->launch = known;
        return true;
    }
    if (resolver->launch == NONE || trace->launches.items[resolver->launch].id != NO_LAUNCH_ID) {
        if (!ARRAY_ADD(trace->launches, (Launch){.kernel = resolver->kernel})) return false;
        resolver->launch = (uint32_t)trace->launches.count - 1;
    }
    trace->launches.items[resolver->launch].id = id;
    return map_put(&resolver->launches, id, resolver->launch);
}

uint32_t cutracer_listed_sass(const Resolver *resolver, uint64_t opcode_id) {
    return resolver->kernel == NONE
               ? NONE
               : map_get(&resolver->trace->kernels.items[resolver->kernel].instructions, opcode_id);
}

ALWAYS_INLINE bool resolve(Resolver *resolver, const ParsedEntry *parsed, InstrRecord *record) {
    static const uint8_t KINDS[] = {
        [ENTRY_OPCODE] = RECORD_OPCODE,       [ENTRY_REGISTERS] = RECORD_REGISTERS,     [ENTRY_VALUES] = RECORD_VALUES,
        [ENTRY_ADDRESSES] = RECORD_ADDRESSES, [ENTRY_OLD_ADDRESSES] = RECORD_ADDRESSES, [ENTRY_TMA] = RECORD_TMA,
        [ENTRY_UNKNOWN] = RECORD_OTHER};
    InstrTrace *trace = resolver->trace;
    bool stays = resolver->launch != NONE &&
                 (parsed->launch_id == trace->launches.items[resolver->launch].id || parsed->launch_id == NO_LAUNCH_ID);
    if (UNLIKELY(!stays) && !switch_launch(resolver, parsed->launch_id)) return false;
    WarpName warp = {.launch = resolver->launch, .number = parsed->warp, .is_local = parsed->is_local};
    if (UNLIKELY(parsed->is_local)) parse_cta(parsed->source, warp.cta);
    if (parsed->sass && parsed->sass->link == NONE) {
        parsed->sass->link = instr_add_sass(trace, symbol_text(parsed->sass));
        if (parsed->sass->link == NONE) return false;
    }
    *record = (InstrRecord){
        .pc = parsed->pc,
        .launch = resolver->launch,
        .warp_slot = instr_warp_slot(trace, warp),
        .sass = parsed->sass ? parsed->sass->link : cutracer_listed_sass(resolver, parsed->opcode_id),
        .mask = parsed->mask,
        .kind = KINDS[parsed->type],
        .has_pc = parsed->has_pc,
        .has_mask = parsed->has_mask,
    };
    if (record->warp_slot == NONE) return false;
    // In the text format some kinds of record have no pc, and none has an index, so there the text has to do.
    instr_mark_execution(trace, record,
                         parsed->opcode_id == NONE && parsed->sass ? record->sass : (uint32_t)parsed->pc);
    return true;
}

bool cutracer_resolve(Resolver *resolver, const ParsedEntry *parsed, InstrRecord *record) {
    return resolve(resolver, parsed, record);
}

typedef ARRAY(ParsedEntry) ParsedEntries;

struct InstrReader {
    Entries *entries;
    FieldList fields;
    Resolver resolver;
    ARRAY(InstrRecord) records;
    uint64_t records_before_header;
};

static void clear_batch(void *batch) {
    ((ParsedEntries *)batch)->count = 0;
}

static void release_batch(void *batch) {
    ARRAY_FREE(*(ParsedEntries *)batch);
}

static bool take_entry(void *context, void *batch, const Entry *entry) {
    (void)context;
    ParsedEntries *entries = batch;
    ParsedEntry *parsed = ARRAY_PUSH(*entries);
    if (!parsed || !cutracer_parse(entry, parsed)) return false;
    bool is_unknown = parsed->type == ENTRY_UNKNOWN,
         is_dropped = !parsed->is_usable && (is_unknown || entry_is_instruction(parsed->type));
    if (UNLIKELY(is_unknown || is_dropped))
        damage_note(entry->damage, is_unknown ? DAMAGE_UNKNOWN_RECORD : DAMAGE_INCOMPLETE_RECORD, AT_LINE, entry->line);
    entries->count -= is_dropped;
    return true;
}

InstrReader *cutracer_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options, InstrTrace *trace,
                           ws_error *error) {
    InstrReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    reader->resolver = resolver_make(trace);
    field_list_init(&reader->fields);
    EntryHandler handler = {NULL, &reader->fields, sizeof(ParsedEntries), clear_batch, release_batch, take_entry, NULL};
    reader->entries = entries_open(source, syntax, options, handler, &trace->damage, error);
    if (reader->entries) return reader;
    cutracer_close(reader);
    return NULL;
}

static bool take_other(InstrReader *reader, const ParsedEntry *parsed, uint64_t first_line) {
    InstrTrace *trace = reader->resolver.trace;
    uint64_t written;
    if (parsed->type == ENTRY_HEADER) reader->records_before_header = trace->records;
    if (parsed->type == ENTRY_COMPLETION &&
        value_to_uint(value_member(parsed->source, "trace_records_written"), &written) &&
        written > trace->records - reader->records_before_header)
        damage_note(&trace->damage, DAMAGE_MISSING_RECORDS, AT_LINE, first_line + parsed->line);
    return cutracer_resolve_other(&reader->resolver, parsed->type, parsed->source);
}

bool cutracer_next(InstrReader *reader, InstrBatch *batch, ws_error *error) {
    uint64_t first_line;
    const ParsedEntries *entries = entries_next(reader->entries, &first_line, error);
    if (!entries) return false;
    if (!ARRAY_RESERVE(reader->records, entries->count)) return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const ParsedEntry *parsed = &entries->items[i];
        reader->resolver.trace->records += entry_is_record(parsed->type);
        bool ok = LIKELY(parsed->is_usable) ? resolve(&reader->resolver, parsed, &reader->records.items[count++])
                                            : take_other(reader, parsed, first_line);
        if (!ok) return fail_memory(error);
    }
    *batch = (InstrBatch){reader->records.items, count};
    return true;
}

void cutracer_close(InstrReader *reader) {
    if (!reader) return;
    entries_close(reader->entries);
    resolver_free(&reader->resolver);
    ARRAY_FREE(reader->records);
    free(reader);
}
