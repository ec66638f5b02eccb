// An SQLite connection whose tables are a set of traces, and which can only read. Each statement has its own.
#pragma once

#include <sqlite3.h>

#include "sql/table.h"
#include "warpsight/sql.h"

typedef struct Connection {
    sqlite3 *handle;
    ws_sql_options options;
    ARRAY(Store) stores;
    Workspace workspace;
    ARRAY(const SqlTable *) tables; // all that can be asked
    ARRAY(const SqlTable *) named;  // those that the statement has named
    unsigned needs;                 // NEEDS_*: of those, as far as it has been planned
    bool is_loaded;
    size_t restarts;              // what was learnt of a table before one may rest on a damaged index
    bool was_refused;             // the statement would have done more than read
    ARRAY(ws_result *) results;   // of the analyses whose tables have been added
    ARRAY(const char *) analyses; // their names
    ARRAY(const char *) notes;
    Arena arena;
} Connection;

// These give false with the workspace's error set. The connection begins zeroed, must not move, and is to be closed in
// any case.
bool connection_open(Connection *connection, ws_trace *const *traces, size_t count,
                     const ws_sql_options *options) MUST_CHECK;
bool connection_add_table(Connection *connection, const SqlTable *table) MUST_CHECK;
// Reads the timelines, or maps their indexes, and gives each trace its rank.
bool connection_load(Connection *connection) MUST_CHECK;
void connection_close(Connection *connection);

// Whether one of the traces is of that ws_kind.
bool connection_has_kind(const Connection *connection, int kind);
// Adds each trace as an input, with its warnings so far.
void connection_add_inputs(const Connection *connection, ws_result *result);

// With one trace, `*` gives no rank, as in the SQLite export.
static inline bool column_is_hidden(const Connection *connection, const SqlColumn *column) {
    return column->traits & IS_EXTRA || (column == &RANK_COLUMN && connection->stores.count == 1);
}

static inline bool connection_fail_memory(Connection *connection) {
    return fail_memory(&connection->workspace.error);
}
