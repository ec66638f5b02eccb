// A plan's terms with the values of one scan. They may let more rows through than the statement does, but never fewer.
#pragma once

#include "sql/plan.h"

typedef enum Test { TEST_WITHIN, TEST_TEXT, TEST_LIKE, TEST_GLOB } Test;

// Both ends belong to it.
typedef struct Bounds {
    int64_t least, most;
} Bounds;

#define NO_BOUNDS ((Bounds){INT64_MIN, INT64_MAX})

typedef struct Condition {
    size_t position; // of its column
    const SqlColumn *column;
    Test test;
    Bounds bounds; // of all the terms on that column together
    Text text;     // with a NUL after it
} Condition;

// Begins zeroed.
typedef struct Conditions {
    Condition items[MOST_TERMS];
    size_t count;
    bool are_impossible;
    sqlite3_value *copies[MOST_TERMS]; // by term
} Conditions;

// False if memory is short.
bool conditions_set(Conditions *conditions, const SqlTable *table, const Plan *plan, sqlite3_value **values) MUST_CHECK;
void conditions_free(Conditions *conditions);
// On the column that has `traits` among its own and none of `not_traits`.
Bounds conditions_bounds(const Conditions *conditions, unsigned traits, unsigned not_traits);
bool condition_holds(const Condition *condition, const Row *row);
