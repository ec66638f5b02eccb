// Ordering rows by columns that depend only on their labels: the labels are sorted, and the rows follow by number.
#include "base/map.h"
#include "sql/scan.h"

// The rows of one label in one store.
typedef struct Group {
    Cell cells[MOST_ORDER_COLUMNS];
    uint32_t number, input;
} Group;

typedef ARRAY(Group) Groups;

// As SQLite has it: null, then numbers, then text.
static int compare_cells(const Cell *a, const Cell *b) {
    if (!a->is_known || !b->is_known) return COMPARE(a->is_known, b->is_known);
    if (a->is_text != b->is_text) return COMPARE(a->is_text, b->is_text);
    return a->is_text ? text_compare(text_of_cell(a), text_of_cell(b)) : COMPARE(a->integer, b->integer);
}

static int compare_groups(const void *left, const void *right) {
    int order = 0;
    for (size_t i = 0; !order && i < MOST_ORDER_COLUMNS; i++)
        order = compare_cells(&((const Group *)left)->cells[i], &((const Group *)right)->cells[i]);
    return order;
}

static bool add_group(Groups *groups, const Row *row, const Plan *plan) {
    Group group = {.number = (uint32_t)groups->count, .input = (uint32_t)row->input};
    for (size_t i = 0; i < plan->order_count; i++) {
        const SqlColumn *column = sql_column(row->table, plan->order[i]);
        group.cells[i] = column->read(row, column);
    }
    return ARRAY_ADD(*groups, group);
}

// Each row's key is then the number of its group.
static bool gather(Scan *scan, const Plan *plan, Groups *groups) {
    Map numbers = {0};
    bool ok = true;
    for (const Row *row; ok && (row = scan->current); scan_next(scan)) {
        uint64_t key = key_pair((uint32_t)row->input, scan->table->label(row));
        uint32_t number = map_get(&numbers, key);
        if (number == NONE)
            ok = map_put(&numbers, key, number = (uint32_t)groups->count) && add_group(groups, row, plan);
        ok = ok && ARRAY_ADD(scan->ordered, (Keyed){number, row->index});
    }
    map_free(&numbers);
    return ok;
}

bool scan_order(Scan *scan, const Plan *plan) {
    Groups groups = {0};
    ARRAY(int64_t) keys = {0}; // by the number of a group
    KeyedArray *rows = &scan->ordered;
    rows->count = 0;
    bool ok = gather(scan, plan, &groups) && ARRAY_RESIZE(keys, groups.count);
    if (ok) ARRAY_SORT(groups, compare_groups);
    // Equal groups get one place, so that their rows stay in the order of the scan. That is by store already.
    for (size_t i = 0, place = 0; ok && i < groups.count; i++) {
        place += i && compare_groups(&groups.items[i - 1], &groups.items[i]);
        keys.items[groups.items[i].number] = (int64_t)(place * scan->connection->stores.count + groups.items[i].input);
    }
    for (size_t i = 0; ok && i < rows->count; i++)
        rows->items[i].key = keys.items[rows->items[i].key];
    ok = ok && sort_keyed(rows);
    if (!ok) rows->count = 0;
    ARRAY_FREE(groups);
    ARRAY_FREE(keys);
    return ok;
}
