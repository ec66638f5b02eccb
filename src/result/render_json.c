// One document, with one row or item on each line.
#include "result/render.h"
#include "json/emit.h"

enum { SCHEMA_VERSION = 1 };

static void begin_item(Buffer *out, size_t index, size_t level) {
    if (index) buffer_char(out, ',');
    emit_line_break(out, level);
    buffer_char(out, '{');
}

static void end_list(Buffer *out, size_t count, size_t level) {
    if (count) emit_line_break(out, level);
    buffer_char(out, ']');
}

static void add_key(Buffer *out, const char *key) {
    if (out->length && out->data[out->length - 1] != '{') buffer_string(out, ", ");
    emit_string(out, text_of(key));
    buffer_string(out, ": ");
}

static void add_string(Buffer *out, const char *key, const char *string) {
    add_key(out, key);
    emit_string(out, text_of(string));
}

static void add_count(Buffer *out, const char *key, uint64_t count) {
    add_key(out, key);
    buffer_uint(out, count);
}

// With several inputs, everything says which one it is about.
static void add_input(Buffer *out, const ws_result *result, size_t input) {
    if (result->inputs.count > 1 && input != ALL_INPUTS)
        add_string(out, "input", result->inputs.items[input].path.data);
}

static void add_cell(Buffer *out, const Column *column, const Cell *cell) {
    add_key(out, column->name);
    if (!cell->is_known) {
        buffer_string(out, "null");
    } else if (cell->is_text) {
        emit_string(out, text_of_cell(cell));
    } else {
        const char *quote = column->type == WS_TYPE_ADDRESS ? "\"" : "";
        buffer_string(out, quote);
        render_exact(out, column->type, cell);
        buffer_string(out, quote);
    }
}

static void add_inputs(Buffer *out, const ws_result *result) {
    buffer_string(out, ",\n  \"inputs\": [");
    for (size_t i = 0; i < result->inputs.count; i++) {
        const Input *input = &result->inputs.items[i];
        begin_item(out, i, 2);
        add_string(out, "path", input->path.data);
        add_string(out, "format", input->format);
        add_string(out, "kind", input->kind == WS_TIMELINE ? "timeline" : "instructions");
        add_count(out, "records", input->records);
        add_string(out, "compression", input->compression);
        if (input->role) add_string(out, "role", input->role);
        if (input->is_indexed) {
            add_key(out, "indexed");
            buffer_string(out, "true");
        }
        buffer_char(out, '}');
    }
    end_list(out, result->inputs.count, 1);
}

static void add_row(Buffer *out, const ws_table *table, size_t row, size_t rows_before) {
    begin_item(out, rows_before, 3);
    add_input(out, table->result, table->input);
    for (size_t column = 0; column < table->kind->column_count; column++)
        add_cell(out, &table->kind->columns[column], table_row(table, row) + column);
    buffer_char(out, '}');
}

// The rows of every table of this name.
static void add_rows(Buffer *out, const ws_result *result, const char *name, size_t top) {
    size_t written = 0;
    for (size_t i = 0; i < result->tables.count; i++) {
        const ws_table *table = result->tables.items[i];
        if (strcmp(table->kind->name, name) != 0) continue;
        for (size_t row = 0; row < rows_within(table, top); row++)
            add_row(out, table, row, written++);
    }
    end_list(out, written, 2);
}

static void add_tables(Buffer *out, const ws_result *result, size_t top) {
    buffer_string(out, ",\n  \"tables\": {");
    for (size_t i = 0; i < result->tables.count; i++) {
        const char *name = result->tables.items[i]->kind->name;
        if (ws_result_find_table(result, name) != result->tables.items[i]) continue;
        buffer_format(out, "%s\n    \"%s\": [", i ? "," : "", name);
        add_rows(out, result, name, top);
    }
    buffer_string(out, result->tables.count ? "\n  }" : "}");
}

static void add_notes(Buffer *out, const ws_result *result) {
    size_t written = 0;
    buffer_string(out, ",\n  \"notes\": [");
    for (size_t i = 0; i < result->tables.count; i++) {
        const ws_table *table = result->tables.items[i];
        for (size_t note = 0; note < table->notes.count; note++) {
            begin_item(out, written++, 2);
            add_input(out, result, table->input);
            add_string(out, "table", table->kind->name);
            add_string(out, "message", table->notes.items[note]);
            buffer_char(out, '}');
        }
    }
    end_list(out, written, 1);
}

static void add_findings(Buffer *out, const ws_result *result) {
    buffer_string(out, ",\n  \"findings\": [");
    for (size_t i = 0; i < result->findings.count; i++) {
        const Finding *finding = &result->findings.items[i];
        begin_item(out, i, 2);
        add_input(out, result, finding->input);
        add_string(out, "code", finding->code);
        add_string(out, "severity", severity_name(finding->severity));
        add_string(out, "message", finding->message);
        if (finding->advice) add_string(out, "advice", finding->advice);
        if (finding->table) add_string(out, "table", finding->table->kind->name);
        if (finding->table) add_count(out, "row", finding->row);
        buffer_char(out, '}');
    }
    end_list(out, result->findings.count, 1);
}

static void add_warnings(Buffer *out, const ws_result *result) {
    buffer_string(out, ",\n  \"warnings\": [");
    for (size_t i = 0; i < result->warnings.count; i++) {
        const Warning *warning = &result->warnings.items[i];
        begin_item(out, i, 2);
        add_input(out, result, warning->input);
        add_string(out, "code", warning->code);
        add_string(out, "message", warning->message);
        add_count(out, "count", warning->count);
        buffer_char(out, '}');
    }
    end_list(out, result->warnings.count, 1);
}

static void begin_document(Buffer *out, const ws_result *result) {
    buffer_format(out, "{\n  \"schema\": %d,\n  \"command\": ", SCHEMA_VERSION);
    emit_string(out, text_of(result->command));
}

static void end_document(Buffer *out, const ws_result *result) {
    add_notes(out, result);
    add_findings(out, result);
    add_warnings(out, result);
    buffer_string(out, "\n}\n");
}

void render_json(const ws_result *result, const ws_render_options *options, Buffer *out) {
    begin_document(out, result);
    add_inputs(out, result);
    add_tables(out, result, options->top);
    end_document(out, result);
}

void render_json_piece(const ws_result *piece, uint64_t rows_before, bool is_last, Buffer *out) {
    const ws_table *table = piece->tables.items[0];
    if (!rows_before) {
        begin_document(out, piece);
        buffer_format(out, ",\n  \"tables\": {\n    \"%s\": [", table->kind->name);
    }
    for (size_t row = 0; row < ws_table_row_count(table); row++)
        add_row(out, table, row, rows_before++);
    if (!is_last) return;
    end_list(out, rows_before, 2);
    buffer_string(out, "\n  }");
    add_inputs(out, piece);
    end_document(out, piece);
}
