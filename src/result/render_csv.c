// One table. A cell that is not available is empty.
#include "result/render.h"

typedef ARRAY(const char *) Names;

static bool needs_quotes(Text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] == ',' || text.data[i] == '"' || text.data[i] == '\n' || text.data[i] == '\r') return true;
    return false;
}

static void add_field(Buffer *out, const char *prefix, Text text) {
    bool is_quoted = needs_quotes(text);
    if (is_quoted) buffer_char(out, '"');
    buffer_string(out, prefix);
    for (Text piece; text_split(&text, '"', &piece);) {
        buffer_text(out, piece);
        if (text.data) buffer_string(out, "\"\"");
    }
    if (is_quoted) buffer_char(out, '"');
}

void csv_field(Buffer *out, Text text) {
    add_field(out, "", text);
}

// A spreadsheet would run text that starts like a formula.
static void add_defused(Buffer *out, Text text) {
    bool is_formula = text.length && text.data[0] && strchr("=+-@\t\r", text.data[0]);
    add_field(out, is_formula ? "'" : "", text);
}

// Inputs of different kinds give tables of one name with different columns.
static bool add_new_names(Names *names, const ws_table *table) {
    for (size_t column = 0; column < table->kind->column_count; column++) {
        const char *name = table->kind->columns[column].name;
        size_t at = 0;
        while (at < names->count && strcmp(names->items[at], name) != 0)
            at++;
        if (at == names->count && !ARRAY_ADD(*names, name)) return false;
    }
    return true;
}

static void add_row(Buffer *out, const ws_table *table, size_t row, const Names *names) {
    if (result_names_inputs(table->result)) {
        if (table->input != ALL_INPUTS) add_defused(out, table->result->inputs.items[table->input].path);
        buffer_char(out, ',');
    }
    for (size_t i = 0; i < names->count; i++) {
        bool is_in_place = i < table->kind->column_count && table->kind->columns[i].name == names->items[i];
        size_t column = is_in_place ? i : ws_table_find_column(table, names->items[i]);
        const Cell *cell = column == SIZE_MAX ? NULL : table_row(table, row) + column;
        if (cell && cell->is_known && cell->is_text) add_defused(out, text_of_cell(cell));
        if (cell && cell->is_known && !cell->is_text) render_exact(out, table->kind->columns[column].type, cell);
        // Readers pass over a blank line.
        if (names->count == 1 && (!cell || !cell->is_known || (cell->is_text && !cell->length)))
            buffer_string(out, "\"\"");
        buffer_char(out, i + 1 < names->count ? ',' : '\n');
    }
}

static void add_header(Buffer *out, const Names *names) {
    for (size_t i = 0; i < names->count; i++) {
        add_defused(out, text_of(names->items[i]));
        buffer_char(out, i + 1 < names->count ? ',' : '\n');
    }
}

void render_csv_piece(const ws_result *piece, uint64_t rows_before, Buffer *out) {
    const ws_table *table = piece->tables.items[0];
    Names names = {0};
    out->failed |= !add_new_names(&names, table);
    if (!rows_before) add_header(out, &names);
    for (size_t row = 0; row < ws_table_row_count(table); row++)
        add_row(out, table, row, &names);
    ARRAY_FREE(names);
}

static bool fail_no_table(const ws_result *result, const char *name, ws_error *error) {
    Buffer known = {0};
    for (size_t i = 0; i < result->tables.count; i++) {
        const ws_table *table = result->tables.items[i];
        if (ws_result_find_table(result, table->kind->name) == table)
            buffer_format(&known, "%s%s", i ? ", " : "", table->kind->name);
    }
    error_set(error, WS_ERROR_ARGUMENT, "no table is called '%s'; there are: %.*s", name,
              TEXT_ARGS(buffer_view(&known)));
    buffer_free(&known);
    return false;
}

bool render_csv(const ws_result *result, const ws_render_options *options, Buffer *out, ws_error *error) {
    const char *name = options->table ? options->table : "";
    if (!ws_result_find_table(result, name)) return fail_no_table(result, name, error);
    Names names = {0};
    for (size_t i = 0; i < result->tables.count; i++)
        if (!strcmp(result->tables.items[i]->kind->name, name))
            out->failed |= !add_new_names(&names, result->tables.items[i]);
    if (result_names_inputs(result)) buffer_string(out, "input,");
    add_header(out, &names);
    for (size_t i = 0; i < result->tables.count; i++) {
        const ws_table *table = result->tables.items[i];
        if (strcmp(table->kind->name, name) != 0) continue;
        for (size_t row = 0; row < rows_within(table, options->top); row++)
            add_row(out, table, row, &names);
    }
    ARRAY_FREE(names);
    return true;
}
