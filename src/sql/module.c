#include "sql/module.h"

#include <stdlib.h>

#include "sql/scan.h"

typedef struct Binding {
    Connection *connection;
    const SqlTable *table;
} Binding;

typedef struct VirtualTable {
    sqlite3_vtab base;
    Binding binding;
    ARRAY(Plan) plans;
    ARRAY(Lookups) lookups; // by store; they outlive a cursor, which a subquery opens for each outer row
    size_t restarts;
} VirtualTable;

typedef struct VirtualCursor {
    sqlite3_vtab_cursor base;
    Scan scan;
} VirtualCursor;

static void write_declaration(Buffer *out, const Binding *binding) {
    const SqlTable *table = binding->table;
    buffer_string(out, "CREATE TABLE x(");
    for (size_t i = 0; i < sql_column_count(table); i++) {
        const SqlColumn *column = sql_column(table, i);
        buffer_format(out, "%s\"%s\" %s%s", i ? "," : "", column->name, sql_type_name(column->type),
                      column_is_hidden(binding->connection, column) ? " HIDDEN" : "");
    }
    buffer_char(out, ')');
}

static int connect_table(sqlite3 *handle, void *context, int count, const char *const *words, sqlite3_vtab **made,
                         char **message) {
    (void)count, (void)words, (void)message;
    const Binding *binding = context;
    Buffer declaration = {0};
    write_declaration(&declaration, binding);
    int status = buffer_seal(&declaration) ? sqlite3_declare_vtab(handle, declaration.data) : SQLITE_NOMEM;
    buffer_free(&declaration);
    if (status != SQLITE_OK) return status;
    VirtualTable *table = ARRAY_ADD(binding->connection->named, binding->table) ? calloc(1, sizeof *table) : NULL;
    if (!table) return SQLITE_NOMEM;
    table->binding = *binding;
    *made = &table->base;
    return SQLITE_OK;
}

static void forget_lookups(VirtualTable *table) {
    for (size_t i = 0; i < table->lookups.count; i++)
        lookups_free(&table->lookups.items[i]);
    table->restarts = table->binding.connection->restarts;
}

static int disconnect_table(sqlite3_vtab *base) {
    VirtualTable *table = (VirtualTable *)base;
    forget_lookups(table);
    ARRAY_FREE(table->lookups);
    ARRAY_FREE(table->plans);
    free(table);
    return SQLITE_OK;
}

static bool has_its_slice(const Plan *plan, const SqlTable *table) {
    for (size_t i = 0; i < plan->term_count; i++)
        if ((sql_column(table, plan->terms[i].column)->traits & (IS_ARGUMENT | IS_RANK)) == IS_ARGUMENT) return true;
    return false;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *request) {
    VirtualTable *own = (VirtualTable *)base;
    const SqlTable *table = own->binding.table;
    Plan plan;
    if (!plan_make(&plan, table, request)) return SQLITE_CONSTRAINT;
    // SQLite also asks about each side of an OR alone, without the arguments.
    if (table->call && !has_its_slice(&plan, table)) return SQLITE_CONSTRAINT;
    if (table->kind == WS_TIMELINE) own->binding.connection->needs |= plan.needs;
    Buffer words = {0};
    plan_describe(&plan, table, &words);
    request->idxNum = (int)own->plans.count;
    request->idxStr = words.failed ? NULL : sqlite3_mprintf("%.*s", TEXT_ARGS(buffer_view(&words)));
    request->needToFreeIdxStr = true;
    buffer_free(&words);
    return request->idxStr && ARRAY_ADD(own->plans, plan) ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **made) {
    VirtualTable *table = (VirtualTable *)base;
    Connection *connection = table->binding.connection;
    if (table->restarts != connection->restarts) forget_lookups(table);
    VirtualCursor *cursor = ARRAY_EXTEND(table->lookups, connection->stores.count) ? calloc(1, sizeof *cursor) : NULL;
    if (!cursor) return SQLITE_NOMEM;
    cursor->scan.connection = connection;
    cursor->scan.table = table->binding.table;
    cursor->scan.lookups = table->lookups.items;
    *made = &cursor->base;
    return SQLITE_OK;
}

static Scan *scan_of(sqlite3_vtab_cursor *cursor) {
    return &((VirtualCursor *)cursor)->scan;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
    scan_free(scan_of(cursor));
    free(cursor);
    return SQLITE_OK;
}

// The statement finds the error itself in the workspace.
static int status_of(const Scan *scan) {
    return scan->connection->workspace.error.status == WS_OK ? SQLITE_OK : SQLITE_ERROR;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int plan, const char *words, int count, sqlite3_value **values) {
    (void)words, (void)count;
    Scan *scan = scan_of(cursor);
    const ws_sql_options *options = &scan->connection->options;
    // A scan that finds nothing is one step to SQLite, however long it takes.
    if (options->progress && !options->progress(options->progress_context, 0, 0)) return SQLITE_INTERRUPT;
    scan_start(scan, &((VirtualTable *)cursor->pVtab)->plans.items[plan], values);
    return status_of(scan);
}

static int next_row(sqlite3_vtab_cursor *cursor) {
    scan_next(scan_of(cursor));
    return status_of(scan_of(cursor));
}

static int is_at_end(sqlite3_vtab_cursor *cursor) {
    return !scan_of(cursor)->current;
}

static Cell cell_of(const Scan *scan, const SqlColumn *column) {
    if (!(column->traits & IS_ARGUMENT)) return column->read(scan->current, column);
    return cell_int(column->traits & IS_RANK ? scan->current->store->rank
                                             : conditions_bounds(&scan->conditions, IS_ARGUMENT, IS_RANK).least);
}

static int give_cell(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int position) {
    const Scan *scan = scan_of(cursor);
    const SqlColumn *column = sql_column(scan->table, (size_t)position);
    Cell cell = cell_of(scan, column);
    if (!cell.is_known)
        sqlite3_result_null(context);
    else if (cell.is_text)
        sqlite3_result_text(context, cell.text, (int)cell.length,
                            column->traits & IS_WRITTEN || scan->records ? SQLITE_TRANSIENT : SQLITE_STATIC);
    else if (cell.is_real)
        sqlite3_result_double(context, cell.share);
    else
        sqlite3_result_int64(context, cell.integer);
    return status_of(scan);
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id) {
    enum { ROW_BITS = 40 };
    const Scan *scan = scan_of(cursor);
    *id = (sqlite3_int64)(scan->row.input << ROW_BITS | (scan->records ? scan->current->position : scan->row.index));
    return SQLITE_OK;
}

// Without a way to create it, the module is a table of its own name.
static const sqlite3_module MODULE = {.xConnect = connect_table,
                                      .xBestIndex = plan_scan,
                                      .xDisconnect = disconnect_table,
                                      .xOpen = open_cursor,
                                      .xClose = close_cursor,
                                      .xFilter = start_scan,
                                      .xNext = next_row,
                                      .xEof = is_at_end,
                                      .xColumn = give_cell,
                                      .xRowid = give_row_id};

bool module_add(Connection *connection, const SqlTable *table) {
    Binding *binding = arena_alloc(&connection->arena, sizeof *binding);
    if (binding) *binding = (Binding){connection, table};
    return binding && sqlite3_create_module(connection->handle, table->name, &MODULE, binding) == SQLITE_OK;
}
