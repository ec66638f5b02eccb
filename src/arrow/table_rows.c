// The rows of a result's table.
#include <stdlib.h>

#include "arrow/stream.h"

typedef struct TableRows {
    RowSupply supply;
    const ws_table *table;
    size_t next;
    VectorField fields[];
} TableRows;

static VectorType vector_type(ws_type type) {
    if (type == WS_TYPE_TEXT) return VECTOR_TEXT;
    return type == WS_TYPE_SHARE ? VECTOR_REAL : type == WS_TYPE_ADDRESS ? VECTOR_UINT64 : VECTOR_INT64;
}

static bool add_row(RowSupply *supply, Vector *vectors, ws_error *error) {
    (void)error;
    TableRows *rows = (TableRows *)supply;
    if (rows->next == ws_table_row_count(rows->table)) return false;
    const Cell *cells = table_row(rows->table, rows->next++);
    for (size_t i = 0; i < supply->field_count; i++) {
        if (!cells[i].is_known)
            vector_null(&vectors[i]);
        else if (cells[i].is_text)
            vector_text(&vectors[i], text_of_cell(&cells[i]));
        else if (vectors[i].type == VECTOR_REAL)
            vector_real(&vectors[i], cells[i].share);
        else
            vector_int(&vectors[i], cells[i].integer);
    }
    return true;
}

bool ws_table_export(const ws_table *table, struct ArrowArrayStream *stream, ws_error *error) {
    if (error) error->status = WS_OK;
    const TableKind *kind = table->kind;
    TableRows *rows = calloc(1, sizeof *rows + kind->column_count * sizeof(VectorField));
    if (!rows) return fail_memory(error);
    rows->supply = (RowSupply){rows->fields, kind->column_count, add_row};
    rows->table = table;
    for (size_t i = 0; i < kind->column_count; i++)
        rows->fields[i] = (VectorField){kind->columns[i].name, vector_type(kind->columns[i].type)};
    supply_as_stream(&rows->supply, stream);
    return true;
}
