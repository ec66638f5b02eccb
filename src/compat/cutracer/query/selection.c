#include <stdlib.h>

#include "compat/cutracer/query/candidates.h"
#include "json/emit.h"

static bool plan_field(Selection *selection, const char *field, FieldPlan *plan, ws_error *error) {
    *plan = (FieldPlan){field_list_slot(&selection->fields, field), ADDED_NONE};
    if (plan->slot == FIELD_SASS) plan->added = ADDED_SASS;
    if (plan->slot == selection->caller_slot) plan->added = ADDED_CALLER;
    selection->needs_added |= plan->added != ADDED_NONE;
    selection->names_whole_args |= !strcmp(field, "args");
    if (selection->names_whole_args && selection->fields.has_args)
        return FAIL(error, WS_ERROR_ARGUMENT, "a query cannot filter or group by both `args` and a part of it");
    return plan->slot != OTHER_SLOT ||
           FAIL(error, WS_ERROR_LIMIT, "the filters name more fields than the limit of %d", OTHER_SLOT);
}

bool selection_prepare(Selection *selection, ws_error *error) {
    field_list_init(&selection->fields);
    selection->stack_slot = field_list_slot(&selection->fields, "callstack_id");
    selection->caller_slot = field_list_slot(&selection->fields, "caller");
    if (!ARRAY_EXTEND(selection->filter_plans, selection->filters->all.count)) return fail_memory(error);
    for (size_t i = 0; i < selection->filter_plans.count; i++) {
        const Filter *filter = &selection->filters->all.items[i];
        FieldPlan *plan = &selection->filter_plans.items[i];
        if (!plan_field(selection, filter->field, plan, error)) return false;
        // A header shows only if a filter asks for something in it. The launch id is no such thing: records have it
        // too.
        selection->asks_for_header |= filter->sign != OP_NOT_EQUAL && plan->slot != FIELD_LAUNCH_ID;
        selection->asks_by_type |= filter->sign != OP_NOT_EQUAL && plan->slot == FIELD_TYPE;
    }
    return !selection->group_by || plan_field(selection, selection->group_by, &selection->group_plan, error);
}

bool selection_open(Selection *selection, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                    Damage *damage, ws_error *error) {
    selection->resolver = resolver_make(&selection->trace);
    selection->small_keys = calloc(options->threads, sizeof(SmallKeys));
    if (!selection->small_keys) return fail_memory(error);
    selection->entries = entries_open(source, syntax, options, candidates_handler(selection), damage, error);
    return selection->entries != NULL;
}

static uint32_t intern_json(Selection *selection) {
    return selection->json.failed ? NONE : symbols_id(&selection->added, buffer_view(&selection->json));
}

static bool define_stack(Selection *selection, Value source) {
    Value frame = {0}, next;
    for (Cursor frames = cursor_of_list(value_member(source, "frames")); cursor_item(&frames, &next);)
        frame = next;
    if (!frame.kind) return true;
    selection->json.length = 0;
    emit_compact(&selection->json, value_member(source, "callstack_id"));
    Symbol *stack = symbols_intern(&selection->stacks, buffer_view(&selection->json));
    selection->json.length = 0;
    emit_compact(&selection->json, frame);
    if (stack) stack->link = intern_json(selection);
    return stack && stack->link != NONE;
}

// Finds the entry's `sass`, or a launch's `caller`, as a symbol of `added`; NONE if it has none.
static bool look_up_added(Selection *selection, const Candidate *candidate, uint32_t *added) {
    *added = NONE;
    if (candidate->own) {
        *added = symbols_id(&selection->added, symbol_text(candidate->own));
        return *added != NONE;
    }
    const Symbol *stack = candidate->stack ? symbols_find(&selection->stacks, symbol_text(candidate->stack)) : NULL;
    if (stack) *added = stack->link;
    uint32_t sass =
        candidate->opcode_id == NONE ? NONE : cutracer_listed_sass(&selection->resolver, candidate->opcode_id);
    if (sass == NONE) return true;
    *added = map_get(&selection->added_of_sass, sass);
    if (LIKELY(*added != NONE)) return true;
    selection->json.length = 0;
    emit_string(&selection->json, selection->trace.sass.items[sass].text);
    *added = intern_json(selection);
    return *added != NONE && map_put(&selection->added_of_sass, sass, *added);
}

static Value added_value(const Selection *selection, uint32_t added) {
    return added == NONE ? (Value){0} : value_parse(symbols_text(&selection->added, added));
}

// The verdict on a text is the same for every entry that has it, so it is worked out once.
static bool judge_added(Selection *selection, AddedField field, uint32_t added, bool *is_accepted) {
    enum { UNSEEN, NO, YES };
    size_t index = (uint32_t)(added + 1);
    if (!ARRAY_EXTEND(selection->verdicts[field], index + 1)) return false;
    uint8_t *verdict = &selection->verdicts[field].items[index];
    for (size_t i = 0; *verdict == UNSEEN && i < selection->filter_plans.count; i++) {
        AddedField wanted = selection->filter_plans.items[i].added;
        Value value = added_value(selection, wanted == field ? added : NONE);
        if (wanted && !filter_accepts(&selection->filters->all.items[i], value, 0, &selection->scratch)) *verdict = NO;
    }
    if (*verdict == UNSEEN) *verdict = YES;
    *is_accepted = *verdict == YES;
    return true;
}

static uint32_t group_of(Selection *selection, const Candidate *candidate, AddedField field, uint32_t added) {
    if (candidate->group) return symbols_link(&selection->groups, candidate->group);
    if (!selection->group_by) return 0;
    if (added == NONE || field != selection->group_plan.added) return symbols_id(&selection->groups, TEXT("null"));
    return symbols_link(&selection->groups, selection->added.by_id.items[added]);
}

static bool select_candidate(Selection *selection, const Candidate *candidate, bool *is_accepted) {
    AddedField field = candidate->type == ENTRY_LAUNCH ? ADDED_CALLER : ADDED_SASS;
    uint32_t added;
    if (!look_up_added(selection, candidate, &added) || !judge_added(selection, field, added, is_accepted))
        return false;
    if (!*is_accepted) return true;
    Selected selected = {
        .source = candidate->source, .line = candidate->line, .group = group_of(selection, candidate, field, added)};
    if (added != NONE && !candidate->own) {
        selected.added_key = field == ADDED_SASS ? "sass" : "caller";
        selected.added = symbols_text(&selection->added, added);
    }
    selection->selected.items[selection->selected.count++] = selected;
    return selected.group != NONE;
}

static bool follow_warp(Selection *selection, const ParsedEntry *parsed, bool is_chosen) {
    InstrRecord record;
    if (!cutracer_resolve(&selection->resolver, parsed, &record) ||
        !warp_progress_feed(&selection->warps, &selection->trace, (InstrBatch){&record, 1}) ||
        !ARRAY_EXTEND(selection->chosen_warps, selection->warps.by_slot.count))
        return false;
    selection->chosen_warps.items[record.warp_slot] |= is_chosen;
    return true;
}

static bool take_candidates(Selection *selection, const Candidates *batch) {
    if (!ARRAY_RESERVE(selection->selected, batch->all.count + batch->groups.count)) return false;
    for (size_t i = 0; i < batch->groups.count; i++) {
        uint32_t group = selection->selected.items[i].group = symbols_link(&selection->groups, batch->groups.items[i]);
        if (group == NONE) return false;
    }
    selection->selected.count = batch->groups.count;
    for (size_t i = 0; i < batch->all.count; i++) {
        const Candidate *candidate = &batch->all.items[i];
        bool is_accepted = false;
        if (candidate->type == ENTRY_CALL_STACK && !define_stack(selection, candidate->source)) return false;
        if (candidate->type == ENTRY_HEADER &&
            !cutracer_resolve_other(&selection->resolver, ENTRY_HEADER, candidate->source))
            return false;
        if (candidate->is_selected && !select_candidate(selection, candidate, &is_accepted)) return false;
        if (selection->follows_warps && batch->parsed.items[i].is_usable &&
            !follow_warp(selection, &batch->parsed.items[i], is_accepted))
            return false;
    }
    return !selection->scratch.failed;
}

bool selection_next(Selection *selection, SelectedBatch *batch, ws_error *error) {
    uint64_t first_line;
    const Candidates *candidates = entries_next(selection->entries, &first_line, error);
    if (!candidates) return false;
    if (!take_candidates(selection, candidates)) return fail_memory(error);
    *batch = (SelectedBatch){selection->selected.items, selection->selected.count, first_line};
    return true;
}

void selection_close(Selection *selection) {
    entries_close(selection->entries);
    resolver_free(&selection->resolver);
    free(selection->small_keys);
    selection->entries = NULL;
    selection->small_keys = NULL;
}

void selection_free(Selection *selection) {
    instr_trace_free(&selection->trace);
    symbols_free(&selection->groups);
    symbols_free(&selection->stacks);
    symbols_free(&selection->added);
    map_free(&selection->added_of_sass);
    ARRAY_FREE(selection->warps.by_slot);
    ARRAY_FREE(selection->chosen_warps);
    ARRAY_FREE(selection->filter_plans);
    ARRAY_FREE(selection->verdicts[ADDED_SASS]);
    ARRAY_FREE(selection->verdicts[ADDED_CALLER]);
    ARRAY_FREE(selection->selected);
    buffer_free(&selection->scratch);
    buffer_free(&selection->json);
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
