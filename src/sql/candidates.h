// Which rows of one store a scan has to look at.
//
// SQLite builds no index for a join on a virtual table, and would scan the inner table for each outer row. So a table
// that is scanned again and again sorts its rows by the columns that it is asked about.
#pragma once

#include "base/sort.h"
#include "sql/conditions.h"

// What the scans of one table in one store have learnt. Begins zeroed.
typedef struct Lookups {
    size_t rows_scanned;
    ARRAY(KeyedArray) by_column;
} Lookups;

// In rising order, unless a call gave them.
typedef struct Candidates {
    Span span; // of rows, or of positions in the list
    bool are_listed;
    Indexes list;
} Candidates;

// `any` gives the table and the store. Failures are as in store.h.
void candidates_choose(Candidates *candidates, const Row *any, const Conditions *conditions, Lookups *lookups);
void lookups_free(Lookups *lookups);
