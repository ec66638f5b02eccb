#include "sql/conditions.h"

#include <math.h>

// SQLite limits its own patterns, but not those that it is asked to match.
enum { LONGEST_PATTERN = 1000 };

static int64_t nearest_integer(double number) {
    return number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
}

static Bounds bounds_of(unsigned comparison, sqlite3_value *value) {
    bool is_exact = sqlite3_value_type(value) == SQLITE_INTEGER;
    int64_t below = is_exact ? sqlite3_value_int64(value) : nearest_integer(floor(sqlite3_value_double(value))),
            above = is_exact ? below : nearest_integer(ceil(sqlite3_value_double(value)));
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_GT: return (Bounds){below + (is_exact && below < INT64_MAX), INT64_MAX};
    case SQLITE_INDEX_CONSTRAINT_GE: return (Bounds){above, INT64_MAX};
    case SQLITE_INDEX_CONSTRAINT_LT: return (Bounds){INT64_MIN, above - (is_exact && above > INT64_MIN)};
    case SQLITE_INDEX_CONSTRAINT_LE: return (Bounds){INT64_MIN, below};
    default: return (Bounds){above, below};
    }
}

static void add_bounds(Conditions *conditions, Condition added) {
    Condition *same = conditions->items;
    while (same < conditions->items + conditions->count &&
           (same->position != added.position || same->test != TEST_WITHIN))
        same++;
    if (same == conditions->items + conditions->count) conditions->items[conditions->count++] = added;
    same->bounds = (Bounds){MAX(same->bounds.least, added.bounds.least), MIN(same->bounds.most, added.bounds.most)};
    conditions->are_impossible |= same->bounds.least > same->bounds.most;
}

static bool add_text(Conditions *conditions, Condition added, unsigned comparison, sqlite3_value *value) {
    added.text.data = (const char *)sqlite3_value_text(value);
    added.text.length = (size_t)sqlite3_value_bytes(value);
    added.test = comparison == SQLITE_INDEX_CONSTRAINT_EQ     ? TEST_TEXT
                 : comparison == SQLITE_INDEX_CONSTRAINT_LIKE ? TEST_LIKE
                                                              : TEST_GLOB;
    if (added.text.data && (added.test == TEST_TEXT || added.text.length <= LONGEST_PATTERN))
        conditions->items[conditions->count++] = added;
    return added.text.data != NULL;
}

// How text and a number compare depends on where the value comes from, so such a term is left to SQLite.
static bool add_term(Conditions *conditions, const SqlTable *table, Term term, sqlite3_value *value,
                     sqlite3_value **copy) {
    Condition added = {term.column, sql_column(table, term.column)};
    bool is_of_text = added.column->type == SQL_TEXT;
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT) {
        value = *copy = sqlite3_value_dup(value);
        if (!value) return false;
        if (!is_of_text) type = sqlite3_value_numeric_type(value);
    }
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    conditions->are_impossible |= type == SQLITE_NULL || (added.column->traits & IS_ARGUMENT && !is_number);
    if (is_number && !is_of_text) {
        added.bounds = bounds_of(term.comparison, value);
        add_bounds(conditions, added);
    }
    return type != SQLITE_TEXT || (!is_of_text && term.comparison != SQLITE_INDEX_CONSTRAINT_EQ) ||
           add_text(conditions, added, term.comparison, value);
}

bool conditions_set(Conditions *conditions, const SqlTable *table, const Plan *plan, sqlite3_value **values) {
    conditions_free(conditions);
    for (size_t i = 0; i < plan->term_count; i++)
        if (!add_term(conditions, table, plan->terms[i], values[i], &conditions->copies[i])) return false;
    return true;
}

void conditions_free(Conditions *conditions) {
    for (size_t i = 0; i < MOST_TERMS; i++) {
        if (conditions->copies[i]) sqlite3_value_free(conditions->copies[i]);
        conditions->copies[i] = NULL;
    }
    conditions->count = 0;
    conditions->are_impossible = false;
}

Bounds conditions_bounds(const Conditions *conditions, unsigned traits, unsigned not_traits) {
    for (const Condition *each = conditions->items; each < conditions->items + conditions->count; each++)
        if (each->test == TEST_WITHIN && (each->column->traits & (traits | not_traits)) == traits) return each->bounds;
    return NO_BOUNDS;
}

bool condition_holds(const Condition *condition, const Row *row) {
    Cell cell = condition->column->read(row, condition->column);
    if (!cell.is_known) return false;
    switch (condition->test) {
    case TEST_WITHIN: // text is greater than any number
        return cell.is_text ? condition->bounds.most == INT64_MAX
                            : cell.integer >= condition->bounds.least && cell.integer <= condition->bounds.most;
    case TEST_TEXT: return cell.is_text && text_equal(text_of_cell(&cell), condition->text);
    case TEST_LIKE: return !sqlite3_strlike(condition->text.data, cell.text, 0);
    default: return !sqlite3_strglob(condition->text.data, cell.text);
    }
}
