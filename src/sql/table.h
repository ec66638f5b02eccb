// The tables that a statement can ask, described as data. Declaring, planning, scanning and the schema go by this, so
// a new table is its columns' functions and a row in a list.
#pragma once

#include "sql/slices.h"

// An address is an integer that is shown in hexadecimal.
typedef enum SqlType { SQL_INTEGER, SQL_ADDRESS, SQL_REAL, SQL_TEXT } SqlType;

#define ADDRESS_TYPE "INTEGER ADDRESS"

enum {
    IS_KEY = 1,   // the table's `find` takes it
    IS_START = 2, // these two make a Window
    IS_TRACK = 4,
    IS_RANK = 8,       // it is the same in all rows of a store
    OF_LABEL = 16,     // it is the same in all rows with one label
    REFERS = 32,       // few rows share a value
    IS_WRITTEN = 64,   // it costs much, and its text lasts only until the next cell
    IS_EXTRA = 128,    // `*` leaves it out
    IS_ARGUMENT = 256, // of a table that is called as a function: its slice, or with IS_RANK that slice's rank
};

typedef struct SqlTable SqlTable;

typedef struct Row {
    Store *store;
    uint32_t index;
    const SqlTable *table;
    size_t input;    // the store's position
    size_t position; // among the rows that the table's `call` gave
} Row;

typedef struct SqlColumn SqlColumn;
typedef Cell CellReader(const Row *row, const SqlColumn *column);

struct SqlColumn {
    const char *name;
    SqlType type;
    CellReader *read;
    unsigned traits;
    unsigned needs; // NEEDS_* of a timeline, or WANTS_* of an instruction trace
};

// Unless it has its own, a last column is added for the rank.
struct SqlTable {
    const char *name, *about;
    const SqlColumn *columns;
    size_t column_count;
    int kind;          // of the traces that it has rows for: a ws_kind, or ANY_KIND
    double usual_rows; // for the planner, which runs before any trace is read
    unsigned needs;
    size_t (*count)(const Row *any); // NULL for the one that is streamed
    // The rest may be NULL.
    uint32_t (*label)(const Row *row);            // NONE on failure
    uint32_t (*find)(Store *store, uint32_t key); // NONE if there is no such row. Without it, a key is the row's index
    WindowSearch *search;
    bool (*call)(Store *store, uint32_t slice, Indexes *rows);
    bool has_own_rank;
    const ws_table *const *results; // of an analysis, by store; or NULL for one that has none
};

extern const SqlColumn RANK_COLUMN;
extern const SqlTable INPUTS_TABLE, TRACKS_TABLE, SLICES_TABLE, ACTIVITIES_TABLE, DEVICE_WORK_TABLE, ANCESTORS_TABLE,
    COUNTERS_TABLE, ALLOCATIONS_TABLE, EVENTS_TABLE, MEMBERS_TABLE, RECORDS_TABLE;
// Ended by NULL.
extern const SqlTable *const SQL_TABLES[];

const char *sql_type_name(SqlType type);

static inline size_t sql_column_count(const SqlTable *table) {
    return table->column_count + !table->has_own_rank;
}

static inline const SqlColumn *sql_column(const SqlTable *table, size_t column) {
    return column < table->column_count ? &table->columns[column] : &RANK_COLUMN;
}

static inline bool table_covers(const SqlTable *table, const Store *store) {
    return table->kind < 0 || table->kind == (int)ws_trace_kind(store->trace);
}

static inline Cell cell_index(uint32_t index) {
    return cell_if(index != NONE, cell_int(index));
}

static inline Cell cell_time(int64_t time) {
    return cell_if(time != NO_TIME, cell_int(time));
}

// Begins a CellReader. Few need their column.
#define CELL_READER(name) static Cell name(const Row *row, const SqlColumn *column __attribute__((unused)))
