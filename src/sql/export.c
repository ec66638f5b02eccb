// A statement's rows as an Arrow stream. SQLite's columns have no types, so the first rows decide them.
#include <stdlib.h>

#include "arrow/stream.h"
#include "arrow/table_rows.h"
#include "sql/statement.h"

enum { PIECE_BYTES = 8 << 20 };

typedef struct AnswerRows {
    RowSupply supply;
    ws_statement *statement;
    ws_result *piece;
    size_t next;
    VectorField fields[];
} AnswerRows;

static bool add_row(RowSupply *supply, Vector *vectors, ws_error *error) {
    AnswerRows *rows = (AnswerRows *)supply;
    while (rows->next == ws_table_row_count(rows->piece->tables.items[0])) {
        ws_result *next =
            rows->statement->is_done ? NULL : statement_read(rows->statement, SIZE_MAX, PIECE_BYTES, error);
        if (!next) return false;
        ws_result_free(rows->piece);
        rows->piece = next;
        rows->next = 0;
    }
    const Cell *cells = table_row(rows->piece->tables.items[0], rows->next++);
    for (size_t i = 0; i < supply->field_count; i++)
        if (!vector_add_cell(&vectors[i], &cells[i]))
            return FAIL(error, WS_ERROR_ARGUMENT,
                        "the column '%s' changes its type after the first rows; CAST it to REAL or TEXT",
                        supply->fields[i].name);
    return true;
}

static void add_inputs(const RowSupply *supply, ws_result *result) {
    connection_add_inputs(&((const AnswerRows *)supply)->statement->connection, result);
}

static void close_rows(RowSupply *supply) {
    ws_result_free(((AnswerRows *)supply)->piece);
    ws_sql_close(((AnswerRows *)supply)->statement);
}

bool ws_sql_export(ws_statement *statement, struct ArrowArrayStream *stream, ws_error *error) {
    if (error) error->status = WS_OK;
    size_t count = statement->columns.count;
    ws_result *piece = statement_read(statement, SIZE_MAX, PIECE_BYTES, error);
    AnswerRows *rows = piece ? calloc(1, sizeof *rows + count * sizeof(VectorField)) : NULL;
    if (!rows) {
        ws_result_free(piece);
        ws_sql_close(statement);
        return fail_memory(error);
    }
    rows->supply = (RowSupply){rows->fields, count, add_row, close_rows, .add_inputs = add_inputs};
    rows->statement = statement;
    rows->piece = piece;
    for (size_t i = 0; i < count; i++)
        rows->fields[i] = (VectorField){statement->columns.items[i].name, vector_type_of(piece->tables.items[0], i)};
    supply_as_stream(&rows->supply, stream);
    return true;
}
