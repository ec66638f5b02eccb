// One pass over the rows of a table that meet some conditions, store after store. Failures are as in store.h.
#pragma once

#include "sql/candidates.h"
#include "sql/connection.h"
#include "sql/records.h"

// Begins zeroed but for its first three fields, and can be started again and again.
typedef struct Scan {
    Connection *connection;
    const SqlTable *table;
    Lookups *lookups; // by store

    const Row *current; // NULL at the end
    Conditions conditions;
    unsigned needs;
    Row row;
    size_t next_input;
    Candidates candidates;
    ARRAY(uint8_t) verdicts; // by label, if there are enough candidates for that to pay
    RecordScan *records;
    // If an order was asked for: all the rows, each with its store as the remainder of its key.
    bool is_ordered;
    KeyedArray ordered;
    size_t next_ordered;
} Scan;

// Both leave `current` at a row, or NULL.
void scan_start(Scan *scan, const Plan *plan, sqlite3_value **values);
void scan_next(Scan *scan);
void scan_free(Scan *scan);
// Takes the rest of the rows, and puts them in the plan's order.
bool scan_order(Scan *scan, const Plan *plan) MUST_CHECK;
