// The tables, columns and functions that a statement can use.
#include "sql/analyses.h"
#include "sql/functions.h"

static const Column TABLE_COLUMNS[] = {
    {"table", WS_TYPE_TEXT, "table", 0},
    {"about", WS_TYPE_TEXT, "about", COLUMN_FLEXIBLE},
};
static const TableKind TABLES = {"tables", "Tables", COLUMNS(TABLE_COLUMNS), LAYOUT_HIDDEN, 0};

static const Column COLUMN_COLUMNS[] = {
    {"table", WS_TYPE_TEXT, "table", 0},
    {"column", WS_TYPE_TEXT, "column", 0},
    {"type", WS_TYPE_TEXT, "type", 0},
    {"is_hidden", WS_TYPE_ID, "hidden", 0},
};
static const TableKind ALL_COLUMNS = {"columns", "Columns", COLUMNS(COLUMN_COLUMNS), LAYOUT_HIDDEN, 0};

static const Column FUNCTION_COLUMNS[] = {
    {"function", WS_TYPE_TEXT, "function", 0},
    {"arguments", WS_TYPE_TEXT, "arguments", 0},
    {"about", WS_TYPE_TEXT, "about", COLUMN_FLEXIBLE},
};
static const TableKind FUNCTIONS = {"functions", "Functions", COLUMNS(FUNCTION_COLUMNS), LAYOUT_HIDDEN, 0};

static void describe(const Connection *connection, ws_result *result) {
    result->is_about_all = true;
    ws_table *tables = result_add_table(result, &TABLES), *columns = result_add_table(result, &ALL_COLUMNS),
             *functions = result_add_table(result, &FUNCTIONS);
    for (size_t i = 0; i < connection->tables.count; i++) {
        const SqlTable *table = connection->tables.items[i];
        TABLE_ADD(tables, cell_string(table->name), cell_string(table->about));
        for (size_t position = 0; position < sql_column_count(table); position++) {
            const SqlColumn *column = sql_column(table, position);
            TABLE_ADD(columns, cell_string(table->name), cell_string(column->name),
                      cell_string(sql_type_name(column->type == SQL_ADDRESS ? SQL_INTEGER : column->type)),
                      cell_int(column_is_hidden(connection, column)));
        }
    }
    for (const SqlFunction *function = SQL_FUNCTIONS; function->name; function++)
        TABLE_ADD(functions, cell_string(function->name), cell_string(function->arguments),
                  cell_string(function->about));
    connection_add_inputs(connection, result);
}

ws_result *ws_sql_schema(ws_trace *const *traces, size_t count, const ws_sql_options *options, ws_error *error) {
    if (error) error->status = WS_OK;
    Connection connection = {0};
    ws_error *own = &connection.workspace.error;
    ws_result *result = connection_open(&connection, traces, count, options) && analyses_add_all_tables(&connection)
                            ? result_new("sql", own)
                            : NULL;
    if (result) describe(&connection, result);
    result = result_check(result, own);
    if (!result) fail_like(error, own);
    connection_close(&connection);
    return result;
}
