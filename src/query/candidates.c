#include "query/candidates.h"

#include "json/emit.h"

static void clear_batch(void *memory) {
    Candidates *batch = memory;
    batch->all.count = batch->parsed.count = batch->groups.count = 0;
}

static void release_batch(void *memory) {
    Candidates *batch = memory;
    ARRAY_FREE(batch->all);
    ARRAY_FREE(batch->parsed);
    ARRAY_FREE(batch->groups);
}

// As compact JSON, so that equal values give one symbol.
static NOINLINE Symbol *intern_value(const Entry *entry, Value value) {
    if (!value.kind) return symbols_intern(entry->symbols, TEXT("null"));
    if (value.kind <= VALUE_PLAIN || value.kind == VALUE_DIGIT_LIST)
        return symbols_intern(entry->symbols, value_source(value));
    entry->scratch->length = 0;
    emit_compact(entry->scratch, value);
    return symbols_intern(entry->symbols, buffer_view(entry->scratch));
}

ALWAYS_INLINE Symbol *intern_group(const Sieve *sieve, const Entry *entry) {
    Value value = record_get(&entry->record, sieve->group_plan.slot);
    uint64_t number;
    if (!value_to_uint(value, &number) || number >= SMALL_KEYS) return intern_value(entry, value);
    Symbol **known = &sieve->small_keys[entry->worker][number];
    if (UNLIKELY(!*known)) *known = intern_value(entry, value);
    return *known;
}

static bool is_selected(const Sieve *sieve, const Entry *entry) {
    if (UNLIKELY(!entry_is_record(entry->type)) &&
        !(entry->type == ENTRY_HEADER ? sieve->asks_for_header : sieve->asks_by_type))
        return false;
    for (size_t i = 0; i < sieve->filter_plans.count; i++) {
        FieldPlan plan = sieve->filter_plans.items[i];
        if (!plan.added && !filter_accepts(&sieve->filters->all.items[i], record_get(&entry->record, plan.slot),
                                           entry->worker, entry->scratch))
            return false;
    }
    return true;
}

static bool intern_if_present(const Entry *entry, unsigned slot, Symbol **symbol) {
    if (record_has(&entry->record, slot)) *symbol = intern_value(entry, entry->record.values[slot]);
    return *symbol || !record_has(&entry->record, slot);
}

static NOINLINE bool add_candidate(const Sieve *sieve, Candidates *batch, const Entry *entry, bool selected) {
    Candidate *candidate = ARRAY_PUSH(batch->all);
    if (!candidate) return false;
    *candidate = (Candidate){.source = entry->source,
                             .opcode_id = NONE,
                             .line = entry->line,
                             .type = (uint8_t)entry->type,
                             .is_selected = selected};
    if (sieve->follows_warps) {
        ParsedEntry *parsed = ARRAY_PUSH(batch->parsed);
        if (!parsed || !cutracer_parse(entry, parsed)) return false;
    }
    if (!selected) return true;
    uint64_t index;
    if (value_to_uint(record_get(&entry->record, FIELD_OPCODE_ID), &index) && index < NONE)
        candidate->opcode_id = (uint32_t)index;
    if (sieve->group_by && !sieve->group_plan.added && !(candidate->group = intern_group(sieve, entry))) return false;
    if (entry->type != ENTRY_LAUNCH) return intern_if_present(entry, FIELD_SASS, &candidate->own);
    return intern_if_present(entry, sieve->caller_slot, &candidate->own) &&
           intern_if_present(entry, sieve->stack_slot, &candidate->stack);
}

static bool take_entry(void *context, void *memory, const Entry *entry) {
    const Sieve *sieve = context;
    Candidates *batch = memory;
    bool selected = is_selected(sieve, entry);
    if (selection_only_counts(sieve)) {
        Symbol *group = selected ? intern_group(sieve, entry) : NULL;
        return !selected || (group && ARRAY_ADD(batch->groups, group));
    }
    bool is_needed = selected || sieve->follows_warps || !entry_is_record(entry->type);
    return !is_needed || add_candidate(sieve, batch, entry, selected);
}

EntryHandler candidates_handler(Sieve *sieve) {
    return (EntryHandler){sieve, &sieve->fields, sizeof(Candidates), clear_batch, release_batch, take_entry, NULL};
}
