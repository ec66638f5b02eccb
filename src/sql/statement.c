// Preparing a statement, and reading its rows into results.
#include "sql/statement.h"

#include <stdlib.h>

#include "base/symbols.h"
#include "base/utf8.h"
#include "sql/analyses.h"
#include "sql/mistakes.h"

// Gives NULL for text that holds only space and comments.
static bool prepare_first(Connection *connection, const char *text, sqlite3_stmt **prepared, const char **rest) {
    while (sqlite3_prepare_v2(connection->handle, text, -1, prepared, rest) != SQLITE_OK) {
        Text table = missing_table(connection);
        const char *analysis = table.data ? analysis_of_table(connection, table) : NULL;
        if (!analysis || analysis_has_run(connection, analysis)) return fail_as_sqlite_did(connection, text);
        if (!analysis_add_tables(connection, analysis)) return false;
    }
    return true;
}

static bool holds_more(Connection *connection, const char *rest) {
    sqlite3_stmt *next = NULL;
    bool is_empty = sqlite3_prepare_v2(connection->handle, rest, -1, &next, NULL) == SQLITE_OK && !next;
    sqlite3_finalize(next);
    return !is_empty;
}

static bool prepare(ws_statement *statement) {
    Connection *connection = &statement->connection;
    const char *text = statement->text, *rest;
    if (!prepare_first(connection, text, &statement->prepared, &rest)) return false;
    if (!statement->prepared) return fail_at(connection, text, NULL, "the statement is empty");
    if (!sqlite3_stmt_readonly(statement->prepared) || !sqlite3_column_count(statement->prepared))
        return fail_to_read_only(connection);
    return !holds_more(connection, rest) ||
           fail_at(connection, text, text_trim(text_of(rest)).data,
                   "only one statement can be given; WITH names the parts of a long one");
}

static ws_type declared_type(const char *declaration) {
    if (!declaration) return WS_TYPE_ANY;
    if (!strcmp(declaration, ADDRESS_TYPE)) return WS_TYPE_ADDRESS;
    if (!strcmp(declaration, "INTEGER")) return WS_TYPE_ID;
    return !strcmp(declaration, "REAL") ? WS_TYPE_REAL : !strcmp(declaration, "TEXT") ? WS_TYPE_TEXT : WS_TYPE_ANY;
}

// A row is an object in JSON, so a second `name` becomes `name_2`.
static const char *unique_name(const char *wanted, Symbols *taken, Connection *connection) {
    Buffer *name = &connection->workspace.text;
    name->length = 0;
    utf8_append_valid(name, text_of(wanted));
    for (size_t length = name->length, number = 2; !name->failed && symbols_find(taken, buffer_view(name)); number++) {
        name->length = length;
        buffer_format(name, "_%zu", number);
    }
    return !name->failed && symbols_intern(taken, buffer_view(name))
               ? arena_copy(&connection->arena, buffer_view(name)).data
               : NULL;
}

static bool name_columns(ws_statement *statement) {
    Symbols taken = {0};
    bool ok = true;
    for (int i = 0; ok && i < sqlite3_column_count(statement->prepared); i++) {
        const char *name = sqlite3_column_name(statement->prepared, i);
        AnswerColumn column = {name ? unique_name(name, &taken, &statement->connection) : NULL,
                               declared_type(sqlite3_column_decltype(statement->prepared, i))};
        ok = column.name && ARRAY_ADD(statement->columns, column);
    }
    symbols_free(&taken);
    return ok || connection_fail_memory(&statement->connection);
}

ws_statement *ws_sql_prepare(ws_trace *const *traces, size_t count, const char *text, const ws_sql_options *options,
                             ws_error *error) {
    if (error) error->status = WS_OK;
    ws_statement *statement = calloc(1, sizeof *statement);
    if (!statement) {
        fail_memory(error);
        return NULL;
    }
    Connection *connection = &statement->connection;
    statement->text = arena_copy(&connection->arena, text_of(text)).data;
    if (!count) error_set(&connection->workspace.error, WS_ERROR_ARGUMENT, "a statement needs at least one trace");
    if (count && (statement->text || connection_fail_memory(connection)) &&
        connection_open(connection, traces, count, options) && prepare(statement) && name_columns(statement) &&
        connection_load(connection))
        return statement;
    fail_like(error, &connection->workspace.error);
    ws_sql_close(statement);
    return NULL;
}

// An index is checked as it is read, so its damage can show at any row. The trace itself gives the same rows in the
// same order, and those that were given are passed over.
static bool start_again(ws_statement *statement) {
    Connection *connection = &statement->connection;
    Store *store = connection->workspace.damaged_index;
    sqlite3_finalize(statement->prepared);
    statement->prepared = NULL;
    workspace_free(&connection->workspace);
    connection->restarts++;
    if (!store_load_again(store, connection->needs)) return false;
    if (store->timeline->index) return FAIL(&connection->workspace.error, WS_ERROR_FORMAT, "the index is damaged");
    return prepare(statement);
}

static bool advance(ws_statement *statement) {
    Connection *connection = &statement->connection;
    statement->has_begun = true;
    for (uint64_t steps = 1; steps && !statement->is_done;) {
        int code = sqlite3_step(statement->prepared);
        statement->is_done = code == SQLITE_DONE;
        if (code == SQLITE_ROW || code == SQLITE_DONE)
            steps--;
        else if (!connection->workspace.damaged_index)
            return fail_as_sqlite_did(connection, statement->text);
        else if (start_again(statement))
            steps = statement->rows_given + 1;
        else
            return false;
    }
    return true;
}

// A blob is spelled as in SQL, in `scratch`.
static Cell cell_at(sqlite3_stmt *prepared, int column, Arena *scratch, bool *failed) {
    int type = sqlite3_column_type(prepared, column);
    if (type == SQLITE_NULL) return CELL_UNKNOWN;
    if (type == SQLITE_INTEGER) return cell_int(sqlite3_column_int64(prepared, column));
    if (type == SQLITE_FLOAT) return cell_real(sqlite3_column_double(prepared, column));
    const char *bytes = sqlite3_column_blob(prepared, column);
    Text text = {bytes ? bytes : "", (size_t)sqlite3_column_bytes(prepared, column)};
    if (type == SQLITE_TEXT) return cell_text(text);
    Buffer spelled = {0};
    buffer_string(&spelled, "x'");
    for (size_t i = 0; i < text.length; i++)
        buffer_format(&spelled, "%02x", (unsigned char)text.data[i]);
    buffer_char(&spelled, '\'');
    text = arena_copy(scratch, buffer_view(&spelled));
    *failed |= spelled.failed || !text.data;
    buffer_free(&spelled);
    return cell_text(text);
}

static const char *kept_title(ws_result *result, const char *name) {
    Buffer visible = {0};
    utf8_append_visible(&visible, text_of(name));
    const char *title = visible.failed ? NULL : arena_copy(&result->arena, buffer_view(&visible)).data;
    buffer_free(&visible);
    return title;
}

// Its columns take cells of any type.
static ws_table *add_empty_table(const ws_statement *statement, ws_result *result) {
    size_t count = statement->columns.count;
    TableKind *kind = arena_alloc(&result->arena, sizeof *kind);
    Column *columns = arena_alloc(&result->arena, count * sizeof *columns);
    if (!kind || !columns) return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = statement->columns.items[i].name;
        columns[i] = (Column){arena_copy(&result->arena, text_of(name)).data, WS_TYPE_ANY, kept_title(result, name)};
        if (!columns[i].name || !columns[i].title) return NULL;
    }
    *kind = (TableKind){"rows", "Rows", columns, count, LAYOUT_GRID, USUAL_SHOWN_ROWS, .is_answer = true};
    return result_add_table(result, kind);
}

static void settle_type(const ws_table *table, size_t position, ws_type declared) {
    bool has_integer = false, has_real = false, has_text = false;
    for (size_t row = 0; row < ws_table_row_count(table); row++) {
        const Cell *cell = table_row(table, row) + position;
        if (cell->is_known) *(cell->is_text ? &has_text : cell->is_real ? &has_real : &has_integer) = true;
    }
    Column *column = (Column *)&table->kind->columns[position];
    if (has_integer + has_real + has_text > 1)
        column->type = WS_TYPE_ANY;
    else if (has_integer)
        column->type = declared == WS_TYPE_ADDRESS ? WS_TYPE_ADDRESS : WS_TYPE_ID;
    else
        column->type = has_real ? WS_TYPE_REAL : has_text ? WS_TYPE_TEXT : declared;
    column->hints = has_text || column->type == WS_TYPE_TEXT ? COLUMN_FLEXIBLE : 0;
}

static bool add_rows(ws_statement *statement, ws_table *table, size_t most_rows, size_t most_bytes) {
    ws_result *result = table->result;
    size_t count = statement->columns.count, bytes = 0;
    Cell *cells = arena_alloc(&result->arena, count * sizeof *cells);
    if (!cells || (!statement->has_begun && !advance(statement))) return false;
    for (size_t rows = 0; !statement->is_done && rows < most_rows && bytes < most_bytes; rows++) {
        for (size_t i = 0; i < count; i++) {
            cells[i] = cell_at(statement->prepared, (int)i, &result->arena, &result->failed);
            bytes += sizeof(Cell) + cells[i].length;
        }
        table_add_row(table, cells, count);
        statement->rows_given++;
        if (result->failed || sqlite3_errcode(statement->connection.handle) == SQLITE_NOMEM || !advance(statement))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        settle_type(table, i, statement->columns.items[i].declared);
    return true;
}

static void add_notes(const Connection *connection, ws_table *table) {
    for (size_t i = 0; i < connection->notes.count; i++)
        table_add_note(table, "%s", connection->notes.items[i]);
    for (size_t i = 0; i < connection->stores.count; i++) {
        if (connection->stores.items[i].is_read) continue;
        table_add_note(table, "Records were read, counted and checked only as far as these rows needed.");
        return;
    }
}

ws_result *statement_read(ws_statement *statement, size_t most_rows, size_t most_bytes, ws_error *error) {
    Connection *connection = &statement->connection;
    ws_error *own = &connection->workspace.error;
    ws_result *result = own->status == WS_OK ? result_new("sql", own) : NULL;
    if (result) {
        result->is_about_all = true;
        ws_table *table = add_empty_table(statement, result);
        if (!table || !add_rows(statement, table, most_rows, most_bytes)) fail_memory(own);
        if (own->status == WS_OK) add_notes(connection, table);
        if (own->status == WS_OK) connection_add_inputs(connection, result);
    }
    result = result_check(result, own);
    if (!result) fail_like(error, own);
    return result;
}

ws_result *ws_sql_read(ws_statement *statement, size_t most_rows, ws_error *error) {
    if (error) error->status = WS_OK;
    return statement_read(statement, most_rows ? most_rows : SIZE_MAX, SIZE_MAX, error);
}

bool ws_sql_is_done(const ws_statement *statement) {
    return statement->is_done;
}

void ws_sql_close(ws_statement *statement) {
    if (!statement) return;
    sqlite3_finalize(statement->prepared);
    connection_close(&statement->connection);
    ARRAY_FREE(statement->columns);
    free(statement);
}
