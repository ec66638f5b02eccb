#include "arrow/table_rows.h"

#include <stdlib.h>

#include "arrow/stream.h"
#include "result/render.h"

typedef struct TableRows {
    RowSupply supply;
    const ws_table *table;
    size_t next;
    VectorField fields[];
} TableRows;

static bool is_exact_as_real(int64_t integer) {
    return integer >= -(INT64_C(1) << 53) && integer <= INT64_C(1) << 53;
}

VectorType vector_type_of(const ws_table *table, size_t column) {
    ws_type type = ws_table_column_type(table, column);
    if (type == WS_TYPE_TEXT) return VECTOR_TEXT;
    if (type == WS_TYPE_SHARE || type == WS_TYPE_REAL) return VECTOR_REAL;
    if (type != WS_TYPE_ANY) return type == WS_TYPE_ADDRESS ? VECTOR_UINT64 : VECTOR_INT64;
    bool has_number = false;
    for (size_t row = 0; row < ws_table_row_count(table); row++) {
        const Cell *cell = table_row(table, row) + column;
        if (cell->is_known && (cell->is_text || (!cell->is_real && !is_exact_as_real(cell->integer))))
            return VECTOR_TEXT;
        has_number |= cell->is_known;
    }
    return has_number ? VECTOR_REAL : VECTOR_TEXT;
}

static void add_as_text(Vector *vector, const Cell *cell) {
    Buffer spelled = {0};
    render_exact(&spelled, WS_TYPE_ANY, cell);
    vector_text(vector, buffer_view(&spelled));
    vector->text.failed |= spelled.failed;
    buffer_free(&spelled);
}

bool vector_add_cell(Vector *vector, const Cell *cell) {
    if (!cell->is_known)
        vector_null(vector);
    else if (vector->type == VECTOR_TEXT && cell->is_text)
        vector_text(vector, text_of_cell(cell));
    else if (vector->type == VECTOR_TEXT)
        add_as_text(vector, cell);
    else if (vector->type == VECTOR_REAL && !cell->is_text && (cell->is_real || is_exact_as_real(cell->integer)))
        vector_real(vector, cell->is_real ? cell->share : (double)cell->integer);
    else if (vector->type != VECTOR_REAL && !cell->is_text && !cell->is_real)
        vector_int(vector, cell->integer);
    else
        return false;
    return true;
}

static bool add_row(RowSupply *supply, Vector *vectors, ws_error *error) {
    (void)error;
    TableRows *rows = (TableRows *)supply;
    if (rows->next == ws_table_row_count(rows->table)) return false;
    const Cell *cells = table_row(rows->table, rows->next++);
    for (size_t i = 0; i < supply->field_count; i++) {
        Cell cell = cells[i];
        cell.is_real |= rows->table->kind->columns[i].type == WS_TYPE_SHARE;
        vector_add_cell(&vectors[i], &cell);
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
        rows->fields[i] = (VectorField){kind->columns[i].name, vector_type_of(table, i)};
    supply_as_stream(&rows->supply, stream);
    return true;
}
