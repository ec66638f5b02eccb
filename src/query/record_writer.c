#include "query/record_writer.h"

#include "base/utf8.h"
#include "instr/formats/entries.h"
#include "result/render.h"
#include "json/emit.h"
#include "json/python.h"

static bool add_column(RecordWriter *writer, Text name) {
    uint32_t key = symbols_id(&writer->keys, name);
    QueryColumn column = {key, writer->layout.has_header ? utf8_length(name) : 0};
    return key != NONE && ARRAY_ADD(writer->columns, column) && ARRAY_EXTEND(writer->values, writer->keys.by_id.count);
}

static bool asks_for_all(const char *fields) {
    return fields && (text_is(text_trim(text_of(fields)), "*") || text_is(text_trim(text_of(fields)), "all"));
}

bool record_writer_begin(RecordWriter *writer, QueryLayout layout, Output *output, size_t level, Value group,
                         ws_error *error) {
    *writer = (RecordWriter){.layout = layout,
                             .output = output,
                             .level = level,
                             .group = group,
                             .is_union = !layout.fields || !*layout.fields || asks_for_all(layout.fields)};
    for (Text rest = layout.fields && !writer->is_union ? text_of(layout.fields) : (Text){0}, name;
         text_split(&rest, ',', &name);)
        if (!add_column(writer, text_trim(name))) return fail_memory(error);
    return true;
}

static void pick_from_args(RecordWriter *writer, Value args) {
    for (uint32_t key = 0; key < writer->values.count; key++) {
        Text name = symbols_text(&writer->keys, key);
        if (text_skip(&name, ARGS_PREFIX)) writer->values.items[key] = value_member(args, name.data);
    }
}

static bool split_record(RecordWriter *writer, Text record) {
    for (size_t i = 0; i < writer->values.count; i++)
        writer->values.items[i] = (Value){0};
    Value name, value;
    for (Cursor members = cursor_of_object((Value){record.data, (uint32_t)record.length, VALUE_OBJECT});
         cursor_member(&members, &name, &value);) {
        Text text = value_text(name, &writer->scratch);
        const Symbol *key = symbols_find(&writer->keys, text);
        if (!key && writer->is_union && !add_column(writer, text)) return false;
        if (!key) key = symbols_find(&writer->keys, writer->is_union ? text : field_current_key(text));
        if (key) writer->values.items[key->id] = value;
        if (!writer->is_union && value.kind == VALUE_OBJECT && value_is(name, "args")) pick_from_args(writer, value);
    }
    return true;
}

static void add_member(RecordWriter *writer, Text key, Value value) {
    Buffer *line = &writer->line;
    bool is_indented = writer->layout.format == QUERY_JSON;
    if (!text_ends(buffer_view(line), "{")) buffer_char(line, ',');
    if (is_indented) emit_line_break(line, writer->level + 2);
    emit_string(line, key);
    buffer_string(line, is_indented ? ": " : ":");
    if (is_indented)
        emit_indented(line, value, writer->level + 2);
    else
        emit_compact(line, value);
}

static void add_object(RecordWriter *writer, Text record) {
    Buffer *line = &writer->line;
    bool is_indented = writer->layout.format == QUERY_JSON;
    if (is_indented) buffer_char(line, writer->count ? ',' : '[');
    if (is_indented) emit_line_break(line, writer->level + 1);
    buffer_char(line, '{');
    if (!is_indented && asks_for_all(writer->layout.fields)) {
        Value key, value;
        for (Cursor members = cursor_of_object((Value){record.data, (uint32_t)record.length, VALUE_OBJECT});
             cursor_member(&members, &key, &value);)
            add_member(writer, value_text(key, &writer->scratch), value);
    } else {
        for (uint32_t key = 0; key < writer->values.count; key++)
            if (writer->values.items[key].kind)
                add_member(writer, symbols_text(&writer->keys, key), writer->values.items[key]);
    }
    if (writer->group.kind) add_member(writer, TEXT("_group"), writer->group);
    if (is_indented && !text_ends(buffer_view(line), "{")) emit_line_break(line, writer->level + 1);
    buffer_string(line, is_indented ? "}" : "}\n");
}

// For a table, text that is safe to show.
static Text cell_text_of(RecordWriter *writer, const QueryColumn *column, bool is_header) {
    bool is_table = writer->layout.format == QUERY_TABLE;
    Buffer *raw = &writer->scratch, *cell = &writer->cell;
    Value value = writer->values.items[column->key];
    raw->length = cell->length = 0;
    if (is_header)
        buffer_text(raw, symbols_text(&writer->keys, column->key));
    else
        python_cell(raw, value);
    if (!is_table || (!is_header && (value.kind == VALUE_DIGITS || value.kind == VALUE_DIGIT_LIST)))
        return buffer_view(raw);
    for (size_t i = 0; is_header && i < raw->length; i++)
        if (is_letter(raw->data[i])) raw->data[i] &= 0x5f;
    utf8_append_visible(cell, buffer_view(raw));
    return buffer_view(cell);
}

size_t add_shortened(Buffer *out, Text text, size_t width) {
    size_t length = utf8_length(text);
    Text mark = length > width ? TEXT("...") : TEXT("");
    if (mark.length) text = utf8_fit(text, width - mark.length);
    buffer_text(out, text);
    buffer_text(out, mark);
    return mark.length ? MIN(utf8_length(text) + mark.length, width) : length;
}

static size_t table_width(const RecordWriter *writer, size_t limit) {
    size_t total = 0;
    for (size_t i = 0; i < writer->columns.count; i++)
        total += (i ? 2 : 0) + MIN(writer->columns.items[i].width, limit);
    return total;
}

static void fit_columns(RecordWriter *writer) {
    size_t limit = MAX(writer->layout.width, (size_t)NARROWEST_QUERY_COLUMN);
    while (limit > NARROWEST_QUERY_COLUMN && table_width(writer, limit) > writer->layout.width)
        limit--;
    for (size_t i = 0; i < writer->columns.count; i++)
        writer->columns.items[i].width = MIN(writer->columns.items[i].width, limit);
}

static void add_row(RecordWriter *writer, bool is_header) {
    Buffer *line = &writer->line;
    for (size_t i = 0; i < writer->columns.count; i++) {
        const QueryColumn *column = &writer->columns.items[i];
        Text text = cell_text_of(writer, column, is_header);
        if (writer->layout.format == QUERY_CSV) {
            if (i) buffer_char(line, ',');
            csv_field(line, text);
            if (!text.length && writer->columns.count == 1) buffer_string(line, "\"\""); // not a blank line
        } else {
            if (i) buffer_string(line, "  ");
            // The last column pushes no other off the screen, and a number cannot do without its end.
            bool stays_whole = i + 1 == writer->columns.count || value_is_number(writer->values.items[column->key]);
            size_t length = add_shortened(line, text, stays_whole ? SIZE_MAX : column->width);
            buffer_repeat(line, " ", column->width - MIN(length, column->width));
        }
    }
    buffer_char(line, '\n');
}

static bool flush_line(RecordWriter *writer, ws_error *error) {
    if (writer->line.failed || writer->cell.failed || writer->scratch.failed) return fail_memory(error);
    Text line = buffer_view(&writer->line);
    writer->line.length = 0;
    return output_write(writer->output, line);
}

static bool must_wait(const RecordWriter *writer) {
    return writer->layout.format == QUERY_TABLE || (writer->layout.format == QUERY_CSV && writer->is_union);
}

bool record_writer_add(RecordWriter *writer, Text record, ws_error *error) {
    QueryFormat format = writer->layout.format;
    bool keeps_own_order = format == QUERY_NDJSON && asks_for_all(writer->layout.fields);
    if (!keeps_own_order && !split_record(writer, record)) return fail_memory(error);
    for (size_t i = 0; format == QUERY_TABLE && i < writer->columns.count; i++) {
        QueryColumn *column = &writer->columns.items[i];
        size_t width = utf8_length(cell_text_of(writer, column, false));
        column->width = MAX(column->width, width);
    }
    if (format == QUERY_JSON || format == QUERY_NDJSON) {
        add_object(writer, record);
    } else if (!must_wait(writer)) {
        if (!writer->count && writer->layout.has_header) add_row(writer, true);
        add_row(writer, false);
    }
    writer->count++;
    return must_wait(writer) ? spool_add(&writer->spool, record, error) : flush_line(writer, error);
}

bool record_writer_end(RecordWriter *writer, ws_error *error) {
    static const char *const WHEN_EMPTY[] = {"No records found.\n", "[]", "\n", "\n"};
    if (!writer->count) {
        buffer_string(&writer->line, WHEN_EMPTY[writer->layout.format]);
    } else if (writer->layout.format == QUERY_JSON) {
        emit_line_break(&writer->line, writer->level);
        buffer_char(&writer->line, ']');
    } else if (must_wait(writer)) {
        if (writer->layout.width) fit_columns(writer);
        if (writer->layout.has_header) add_row(writer, true);
        for (Text record; spool_next(&writer->spool, &record, error);) {
            if (!split_record(writer, record)) return fail_memory(error);
            add_row(writer, false);
            if (!flush_line(writer, error)) return false;
        }
    }
    return error->status == WS_OK && flush_line(writer, error);
}

void record_writer_free(RecordWriter *writer) {
    symbols_free(&writer->keys);
    ARRAY_FREE(writer->columns);
    ARRAY_FREE(writer->values);
    spool_free(&writer->spool);
    buffer_free(&writer->line);
    buffer_free(&writer->cell);
    buffer_free(&writer->scratch);
}
