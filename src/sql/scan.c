#include "sql/scan.h"

enum { UNDECIDED, PASSES, FAILS };

static bool has_failed(const Scan *scan) {
    return scan->connection->workspace.error.status != WS_OK;
}

// Of the conditions whose columns have exactly `traits`, out of those that say how often they need checking.
static bool all_hold(const Scan *scan, unsigned traits) {
    const Conditions *conditions = &scan->conditions;
    for (const Condition *each = conditions->items; each < conditions->items + conditions->count; each++)
        if ((each->column->traits & (IS_RANK | OF_LABEL | IS_ARGUMENT)) == traits && !condition_holds(each, &scan->row))
            return false;
    return true;
}

static bool label_passes(Scan *scan) {
    if (!scan->verdicts.count) return all_hold(scan, OF_LABEL);
    uint32_t label = scan->table->label(&scan->row);
    if (label == NONE) return false;
    uint8_t *verdict = &scan->verdicts.items[label];
    if (*verdict == UNDECIDED) *verdict = all_hold(scan, OF_LABEL) ? PASSES : FAILS;
    return *verdict == PASSES;
}

static bool is_wanted(const Scan *scan, const Store *store) {
    Bounds ranks = conditions_bounds(&scan->conditions, IS_ARGUMENT | IS_RANK, 0);
    return table_covers(scan->table, store) && store->rank >= ranks.least && store->rank <= ranks.most &&
           all_hold(scan, IS_RANK);
}

static void choose_candidates(Scan *scan) {
    candidates_choose(&scan->candidates, &scan->row, &scan->conditions, &scan->lookups[scan->row.input]);
    bool asks_labels = false;
    for (size_t i = 0; i < scan->conditions.count; i++)
        asks_labels |= scan->conditions.items[i].column->traits & OF_LABEL;
    size_t labels = asks_labels ? scan->row.store->timeline->labels.count : 0;
    scan->verdicts.count = 0;
    if (labels && labels / 64 < scan->candidates.span.end - scan->candidates.span.first &&
        !ARRAY_EXTEND(scan->verdicts, labels))
        store_fail_memory(scan->row.store);
}

static bool enter_next_store(Scan *scan) {
    record_scan_close(scan->records);
    scan->records = NULL;
    while (scan->next_input < scan->connection->stores.count && !has_failed(scan)) {
        scan->row = (Row){&scan->connection->stores.items[scan->next_input], 0, scan->table, scan->next_input};
        scan->next_input++;
        if (!is_wanted(scan, scan->row.store)) continue;
        if (scan->table->count)
            choose_candidates(scan);
        else
            scan->records = record_scan_open(scan->row.store, scan->needs);
        return !has_failed(scan);
    }
    return false;
}

static const Row *next_in_store(Scan *scan) {
    if (scan->records) return record_scan_next(scan->records);
    Candidates *candidates = &scan->candidates;
    size_t first = candidates->span.first;
    bool is_found = false;
    while (!is_found && candidates->span.first < candidates->span.end && !has_failed(scan)) {
        size_t position = scan->row.position = candidates->span.first++;
        scan->row.index = candidates->are_listed ? candidates->list.items[position] : (uint32_t)position;
        is_found = !scan->conditions.count || (label_passes(scan) && all_hold(scan, 0));
    }
    if (first < candidates->span.first) scan->lookups[scan->row.input].rows_scanned += candidates->span.first - first;
    return is_found ? &scan->row : NULL;
}

static const Row *next_in_order(Scan *scan) {
    if (scan->next_ordered == scan->ordered.count) return NULL;
    Keyed next = scan->ordered.items[scan->next_ordered++];
    size_t input = (size_t)next.key % scan->connection->stores.count;
    scan->row = (Row){&scan->connection->stores.items[input], next.index, scan->table, input};
    return &scan->row;
}

void scan_next(Scan *scan) {
    if (scan->is_ordered)
        scan->current = next_in_order(scan);
    else
        while (!(scan->current = next_in_store(scan)) && enter_next_store(scan)) {
        }
}

void scan_start(Scan *scan, const Plan *plan, sqlite3_value **values) {
    scan->current = NULL;
    scan->needs = plan->needs;
    scan->is_ordered = false;
    scan->next_input = 0;
    scan->candidates.span = (Span){0, 0};
    if (!conditions_set(&scan->conditions, scan->table, plan, values)) connection_fail_memory(scan->connection);
    if (scan->conditions.are_impossible || !enter_next_store(scan)) return;
    scan_next(scan);
    if (!plan->order_count) return;
    if (!scan_order(scan, plan)) connection_fail_memory(scan->connection);
    scan->is_ordered = true;
    scan->next_ordered = 0;
    scan_next(scan);
}

void scan_free(Scan *scan) {
    conditions_free(&scan->conditions);
    record_scan_close(scan->records);
    ARRAY_FREE(scan->candidates.list);
    ARRAY_FREE(scan->verdicts);
    ARRAY_FREE(scan->ordered);
}
