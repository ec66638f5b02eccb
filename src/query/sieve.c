#include <stdlib.h>

#include "query/candidates.h"
#include "json/emit.h"

static bool plan_field(Sieve *sieve, const char *field, FieldPlan *plan, ws_error *error) {
    *plan = (FieldPlan){field_list_slot(&sieve->fields, field), ADDED_NONE};
    if (plan->slot == FIELD_SASS) plan->added = ADDED_SASS;
    if (plan->slot == sieve->caller_slot) plan->added = ADDED_CALLER;
    sieve->needs_added |= plan->added != ADDED_NONE;
    sieve->names_whole_args |= !strcmp(field, "args");
    if (sieve->names_whole_args && sieve->fields.has_args)
        return FAIL(error, WS_ERROR_ARGUMENT, "a query cannot filter or group by both `args` and a part of it");
    return plan->slot != OTHER_SLOT ||
           FAIL(error, WS_ERROR_LIMIT, "the filters name more fields than the limit of %d", OTHER_SLOT);
}

bool sieve_prepare(Sieve *sieve, ws_error *error) {
    field_list_init(&sieve->fields);
    sieve->stack_slot = field_list_slot(&sieve->fields, "callstack_id");
    sieve->caller_slot = field_list_slot(&sieve->fields, "caller");
    if (!ARRAY_EXTEND(sieve->filter_plans, sieve->filters->all.count)) return fail_memory(error);
    for (size_t i = 0; i < sieve->filter_plans.count; i++) {
        const Filter *filter = &sieve->filters->all.items[i];
        FieldPlan *plan = &sieve->filter_plans.items[i];
        if (!plan_field(sieve, filter->field, plan, error)) return false;
        // A header shows only if a filter asks for something in it. The launch id is no such thing: records have it
        // too.
        sieve->asks_for_header |= filter->sign != OP_NOT_EQUAL && plan->slot != FIELD_LAUNCH_ID;
        sieve->asks_by_type |= filter->sign != OP_NOT_EQUAL && plan->slot == FIELD_TYPE;
    }
    return !sieve->group_by || plan_field(sieve, sieve->group_by, &sieve->group_plan, error);
}

bool sieve_open(Sieve *sieve, Source *source, const EntrySyntax *syntax, const ReadOptions *options, Damage *damage,
                ws_error *error) {
    sieve->resolver = resolver_make(&sieve->trace);
    sieve->small_keys = calloc(options->threads, sizeof(SmallKeys));
    if (!sieve->small_keys) return fail_memory(error);
    sieve->entries = entries_open(source, syntax, options, candidates_handler(sieve), damage, error);
    return sieve->entries != NULL;
}

static uint32_t intern_json(Sieve *sieve) {
    return sieve->json.failed ? NONE : symbols_id(&sieve->added, buffer_view(&sieve->json));
}

static bool define_stack(Sieve *sieve, Value source) {
    Value frame = {0}, next;
    for (Cursor frames = cursor_of_list(value_member(source, "frames")); cursor_item(&frames, &next);)
        frame = next;
    if (!frame.kind) return true;
    sieve->json.length = 0;
    emit_compact(&sieve->json, value_member(source, "callstack_id"));
    Symbol *stack = symbols_intern(&sieve->stacks, buffer_view(&sieve->json));
    sieve->json.length = 0;
    emit_compact(&sieve->json, frame);
    if (stack) stack->link = intern_json(sieve);
    return stack && stack->link != NONE;
}

// Finds the entry's `sass`, or a launch's `caller`, as a symbol of `added`; NONE if it has none.
static bool look_up_added(Sieve *sieve, const Candidate *candidate, uint32_t *added) {
    *added = NONE;
    if (candidate->own) {
        *added = symbols_id(&sieve->added, symbol_text(candidate->own));
        return *added != NONE;
    }
    const Symbol *stack = candidate->stack ? symbols_find(&sieve->stacks, symbol_text(candidate->stack)) : NULL;
    if (stack) *added = stack->link;
    uint32_t sass = candidate->opcode_id == NONE ? NONE : cutracer_listed_sass(&sieve->resolver, candidate->opcode_id);
    if (sass == NONE) return true;
    *added = map_get(&sieve->added_of_sass, sass);
    if (LIKELY(*added != NONE)) return true;
    sieve->json.length = 0;
    emit_string(&sieve->json, sieve->trace.sass.items[sass].text);
    *added = intern_json(sieve);
    return *added != NONE && map_put(&sieve->added_of_sass, sass, *added);
}

static Value added_value(const Sieve *sieve, uint32_t added) {
    return added == NONE ? (Value){0} : value_parse(symbols_text(&sieve->added, added));
}

// The verdict on a text is the same for every entry that has it, so it is worked out once.
static bool judge_added(Sieve *sieve, AddedField field, uint32_t added, bool *is_accepted) {
    enum { UNSEEN, NO, YES };
    size_t index = (uint32_t)(added + 1);
    if (!ARRAY_EXTEND(sieve->verdicts[field], index + 1)) return false;
    uint8_t *verdict = &sieve->verdicts[field].items[index];
    for (size_t i = 0; *verdict == UNSEEN && i < sieve->filter_plans.count; i++) {
        AddedField wanted = sieve->filter_plans.items[i].added;
        Value value = added_value(sieve, wanted == field ? added : NONE);
        if (wanted && !filter_accepts(&sieve->filters->all.items[i], value, 0, &sieve->scratch)) *verdict = NO;
    }
    if (*verdict == UNSEEN) *verdict = YES;
    *is_accepted = *verdict == YES;
    return true;
}

static uint32_t group_of(Sieve *sieve, const Candidate *candidate, AddedField field, uint32_t added) {
    if (candidate->group) return symbols_link(&sieve->groups, candidate->group);
    if (!sieve->group_by) return 0;
    if (added == NONE || field != sieve->group_plan.added) return symbols_id(&sieve->groups, TEXT("null"));
    return symbols_link(&sieve->groups, sieve->added.by_id.items[added]);
}

static bool select_candidate(Sieve *sieve, const Candidate *candidate, bool *is_accepted) {
    AddedField field = candidate->type == ENTRY_LAUNCH ? ADDED_CALLER : ADDED_SASS;
    uint32_t added;
    if (!look_up_added(sieve, candidate, &added) || !judge_added(sieve, field, added, is_accepted)) return false;
    if (!*is_accepted) return true;
    Selected selected = {
        .source = candidate->source, .line = candidate->line, .group = group_of(sieve, candidate, field, added)};
    if (added != NONE && !candidate->own) {
        selected.added_key = field == ADDED_SASS ? "sass" : "caller";
        selected.added = symbols_text(&sieve->added, added);
    }
    sieve->selected.items[sieve->selected.count++] = selected;
    return selected.group != NONE;
}

static bool follow_warp(Sieve *sieve, const ParsedEntry *parsed, bool is_chosen) {
    InstrRecord record;
    if (!cutracer_resolve(&sieve->resolver, parsed, &record) ||
        !warp_progress_feed(&sieve->warps, &sieve->trace, (InstrBatch){&record, 1}) ||
        !ARRAY_EXTEND(sieve->chosen_warps, sieve->warps.by_slot.count))
        return false;
    sieve->chosen_warps.items[record.warp_slot] |= is_chosen;
    return true;
}

static bool take_candidates(Sieve *sieve, const Candidates *batch) {
    if (!ARRAY_RESERVE(sieve->selected, batch->all.count + batch->groups.count)) return false;
    for (size_t i = 0; i < batch->groups.count; i++) {
        uint32_t group = sieve->selected.items[i].group = symbols_link(&sieve->groups, batch->groups.items[i]);
        if (group == NONE) return false;
    }
    sieve->selected.count = batch->groups.count;
    for (size_t i = 0; i < batch->all.count; i++) {
        const Candidate *candidate = &batch->all.items[i];
        bool is_accepted = false;
        if (candidate->type == ENTRY_CALL_STACK && !define_stack(sieve, candidate->source)) return false;
        if (candidate->type == ENTRY_HEADER &&
            !cutracer_resolve_other(&sieve->resolver, ENTRY_HEADER, candidate->source))
            return false;
        if (candidate->is_selected && !select_candidate(sieve, candidate, &is_accepted)) return false;
        if (sieve->follows_warps && batch->parsed.items[i].is_usable &&
            !follow_warp(sieve, &batch->parsed.items[i], is_accepted))
            return false;
    }
    return !sieve->scratch.failed;
}

bool sieve_next(Sieve *sieve, SelectedBatch *batch, ws_error *error) {
    uint64_t first_line;
    const Candidates *candidates = entries_next(sieve->entries, &first_line, error);
    if (!candidates) return false;
    if (!take_candidates(sieve, candidates)) return fail_memory(error);
    *batch = (SelectedBatch){sieve->selected.items, sieve->selected.count, first_line};
    return true;
}

void sieve_close(Sieve *sieve) {
    entries_close(sieve->entries);
    resolver_free(&sieve->resolver);
    free(sieve->small_keys);
    sieve->entries = NULL;
    sieve->small_keys = NULL;
}

void sieve_free(Sieve *sieve) {
    instr_trace_free(&sieve->trace);
    symbols_free(&sieve->groups);
    symbols_free(&sieve->stacks);
    symbols_free(&sieve->added);
    map_free(&sieve->added_of_sass);
    ARRAY_FREE(sieve->warps.by_slot);
    ARRAY_FREE(sieve->chosen_warps);
    ARRAY_FREE(sieve->filter_plans);
    ARRAY_FREE(sieve->verdicts[ADDED_SASS]);
    ARRAY_FREE(sieve->verdicts[ADDED_CALLER]);
    ARRAY_FREE(sieve->selected);
    buffer_free(&sieve->scratch);
    buffer_free(&sieve->json);
}

void selected_append(const Selected *selected, Buffer *out) {
    buffer_add(out, selected->source.data, selected->source.length - 1);
    if (selected->added_key) {
        buffer_string(out, ",\"");
        buffer_string(out, selected->added_key);
        buffer_string(out, "\":");
        buffer_text(out, selected->added);
    }
    buffer_char(out, '}');
}
