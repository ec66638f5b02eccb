// What a table offers SQLite's planner: which conditions narrow its scan, which orders it can give, and at what cost.
#pragma once

#include <sqlite3.h>

#include "sql/table.h"

enum { MOST_TERMS = 12, MOST_ORDER_COLUMNS = 6 };

// A comparison of a column with a value that each scan is given.
typedef struct Term {
    size_t column;
    unsigned comparison; // SQLITE_INDEX_CONSTRAINT_*
} Term;

typedef struct Plan {
    Term terms[MOST_TERMS];
    size_t term_count;
    size_t order[MOST_ORDER_COLUMNS]; // rising; each depends only on a row's label and rank
    size_t order_count;
    unsigned needs; // of the table and the columns that are read
} Plan;

// Fills in `plan` and the answers in `request`. False if the table cannot be read without a value that is not at hand.
bool plan_make(Plan *plan, const SqlTable *table, sqlite3_index_info *request);
// As EXPLAIN QUERY PLAN shows it.
void plan_describe(const Plan *plan, const SqlTable *table, Buffer *out);
