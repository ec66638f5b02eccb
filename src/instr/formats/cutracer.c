#include "instr/formats/cutracer.h"

#include <stdlib.h>

#include "instr/formats/cutracer_details.h"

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
                            .detail = NONE,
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
    static const uint8_t KINDS[] = {[ENTRY_OPCODE] = RECORD_OPCODE,
                                    [ENTRY_REGISTERS] = RECORD_REGISTERS,
                                    [ENTRY_VALUES] = RECORD_VALUES,
                                    [ENTRY_ADDRESSES] = RECORD_ADDRESSES,
                                    [ENTRY_OLD_ADDRESSES] = RECORD_ADDRESSES,
                                    [ENTRY_TMA] = RECORD_TMA,
                                    [ENTRY_SYNC] = RECORD_SYNC,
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
    uint32_t sass = parsed->sass ? parsed->sass->link : cutracer_listed_sass(resolver, parsed->opcode_id);
    *record = (InstrRecord){
        .site = instr_site(trace, resolver->code, sass, parsed->pc, parsed->has_pc),
        .launch = resolver->launch,
        .warp_slot = instr_warp_slot(trace, warp),
        .sass = sass,
        .mask = parsed->mask,
        .kind = KINDS[parsed->type],
        .has_mask = parsed->has_mask,
    };
    if (record->warp_slot == NONE || record->site == NONE) return false;
    // In the text format some kinds of record have no pc, and none has an index, so there the text has to do.
    instr_mark_execution(trace, record,
                         parsed->opcode_id == NONE && parsed->sass ? record->sass : (uint32_t)parsed->pc);
    return true;
}

bool cutracer_resolve(Resolver *resolver, const ParsedEntry *parsed, InstrRecord *record) {
    return resolve(resolver, parsed, record);
}

typedef struct ParsedBatch {
    ARRAY(ParsedEntry) entries;
    DetailPool details;
} ParsedBatch;

typedef struct Reader {
    InstrReader base;
    Entries *entries;
    FieldList fields;
    DetailSlots slots;
    Resolver resolver;
    ARRAY(InstrRecord) records;
    Arena late_details; // of the current batch
    uint64_t records_before_header;
} Reader;

static void clear_batch(void *memory) {
    ParsedBatch *batch = memory;
    batch->entries.count = batch->details.count = 0;
}

static void release_batch(void *memory) {
    ParsedBatch *batch = memory;
    ARRAY_FREE(batch->entries);
    ARRAY_FREE(batch->details);
}

static bool take_entry(void *context, void *memory, const Entry *entry) {
    const DetailSlots *slots = context;
    ParsedBatch *batch = memory;
    ParsedEntry *parsed = ARRAY_PUSH(batch->entries);
    if (!parsed || !cutracer_parse(entry, parsed)) return false;
    bool is_unknown = parsed->type == ENTRY_UNKNOWN,
         is_dropped = !parsed->is_usable && (is_unknown || entry_is_instruction(parsed->type));
    if (UNLIKELY(is_unknown || is_dropped))
        damage_note(entry->damage, is_unknown ? DAMAGE_UNKNOWN_RECORD : DAMAGE_INCOMPLETE_RECORD, AT_LINE, entry->line);
    batch->entries.count -= is_dropped;
    return is_dropped || !(slots->types & BIT(entry->type)) ||
           cutracer_parse_detail(slots, entry, &batch->details, &parsed->detail);
}

static void take_footer(Reader *reader, Value footer, uint64_t line) {
    InstrTrace *trace = reader->resolver.trace;
    uint64_t count;
    if (value_to_uint(value_member(footer, "trace_records_written"), &count) &&
        count > trace->records - reader->records_before_header)
        damage_note(&trace->damage, DAMAGE_MISSING_RECORDS, AT_LINE, line);
    trace->has_dropped |= value_to_uint(value_member(footer, "dropped_records"), &count) && count;
    bool is_complete = value_is(value_member(footer, "status"), "complete");
    if (!is_complete && reader->resolver.kernel == NONE)
        damage_note(&trace->damage, DAMAGE_INCOMPLETE_CAPTURE, AT_LINE, line);
    if (reader->resolver.kernel == NONE) return;
    Kernel *kernel = &trace->kernels.items[reader->resolver.kernel];
    kernel->is_complete = is_complete;
    kernel->is_incomplete = !kernel->is_complete;
}

static bool take_other(Reader *reader, const ParsedEntry *parsed, uint64_t first_line) {
    if (parsed->type == ENTRY_HEADER) reader->records_before_header = reader->resolver.trace->records;
    if (parsed->type == ENTRY_COMPLETION) take_footer(reader, parsed->source, first_line + parsed->line);
    return cutracer_resolve_other(&reader->resolver, parsed->type, parsed->source);
}

// Without a grid, only the record itself says which block its warp is in.
static bool keep_block(InstrTrace *trace, const ParsedEntry *parsed, const InstrRecord *record) {
    if (parsed->is_local || kernel_warps(launch_kernel(trace, record->launch))) return true;
    if (!ARRAY_EXTEND(trace->ctas, instr_warp_slots(trace))) return false;
    uint64_t *key = &trace->ctas.items[record->warp_slot];
    uint32_t cta[3];
    // The first decides, or else the answer would depend on how far reading has got.
    if (!*key) *key = parse_cta(value_member(parsed->source, "cta"), cta) ? cta_key(cta) + 1 : UINT64_MAX;
    return true;
}

static bool choose_registers(Reader *reader, InstrRecord *record, uint64_t line) {
    const RegisterLists *lists = record->detail;
    const Sass *sass = record_sass(reader->resolver.trace, record);
    record->detail = NULL;
    if (!sass || !(sass->role == ROLE_BARRIER || sass->role == ROLE_BARRIER_ARRIVE || sass->role == ROLE_WARP_SYNC ||
                   sass->role == ROLE_HIDDEN_READ || sass->role == ROLE_PRODUCT_ARRIVE ||
                   (sass->access == ACCESS_STORE && sass->space != SPACE_LOCAL)))
        return true;
    _Alignas(Registers) char room[LARGEST_DETAIL];
    size_t size = cutracer_parse_registers(lists, (Registers *)(void *)room);
    void *kept = size ? arena_alloc(&reader->late_details, size) : NULL;
    if (kept) record->detail = memcpy(kept, room, size);
    if (!size) damage_note(&reader->resolver.trace->damage, DAMAGE_BAD_OPERANDS, AT_LINE, line);
    return kept || !size;
}

static bool next_batch(InstrReader *base, InstrBatch *batch, ws_error *error) {
    Reader *reader = (Reader *)base;
    InstrTrace *trace = reader->resolver.trace;
    uint64_t first_line;
    const ParsedBatch *parsed_batch = entries_next(reader->entries, &first_line, error);
    if (!parsed_batch) return false;
    if (!ARRAY_RESERVE(reader->records, parsed_batch->entries.count)) return fail_memory(error);
    arena_free(&reader->late_details);
    size_t count = 0;
    for (size_t i = 0; i < parsed_batch->entries.count; i++) {
        const ParsedEntry *parsed = &parsed_batch->entries.items[i];
        trace->records += entry_is_record(parsed->type);
        if (UNLIKELY(!parsed->is_usable)) {
            if (!take_other(reader, parsed, first_line)) return fail_memory(error);
            continue;
        }
        InstrRecord *record = &reader->records.items[count++];
        if (!resolve(&reader->resolver, parsed, record)) return fail_memory(error);
        if (parsed->detail != NONE) record->detail = parsed_batch->details.items + parsed->detail;
        if (record->detail && record->kind == RECORD_REGISTERS && !(trace->wants & WANTS_REGISTERS) &&
            !choose_registers(reader, record, first_line + parsed->line))
            return fail_memory(error);
        if (trace->wants & WANTS_BLOCKS && !keep_block(trace, parsed, record)) return fail_memory(error);
    }
    *batch = (InstrBatch){reader->records.items, count};
    return true;
}

static void close_reader(InstrReader *base) {
    Reader *reader = (Reader *)base;
    entries_close(reader->entries);
    resolver_free(&reader->resolver);
    ARRAY_FREE(reader->records);
    arena_free(&reader->late_details);
    free(reader);
}

InstrReader *cutracer_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options, InstrTrace *trace,
                           ws_error *error) {
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    reader->base = (InstrReader){next_batch, close_reader};
    reader->resolver = resolver_make(trace);
    field_list_init(&reader->fields);
    reader->slots = detail_slots_make(&reader->fields, trace->wants);
    EntryHandler handler = {&reader->slots, &reader->fields, sizeof(ParsedBatch),
                            clear_batch,    release_batch,   take_entry};
    reader->entries = entries_open(source, syntax, options, handler, &trace->damage, error);
    if (reader->entries) return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
