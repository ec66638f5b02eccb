// Reading results through the public interface.
#include "result/result.h"

size_t ws_result_table_count(const ws_result *result) {
    return result->tables.count;
}

const ws_table *ws_result_table(const ws_result *result, size_t index) {
    return index < result->tables.count ? result->tables.items[index] : NULL;
}

const ws_table *ws_result_find_table(const ws_result *result, const char *name) {
    for (size_t i = 0; i < result->tables.count; i++)
        if (!strcmp(result->tables.items[i]->kind->name, name)) return result->tables.items[i];
    return NULL;
}

const char *ws_table_name(const ws_table *table) {
    return table->kind->name;
}

size_t ws_table_row_count(const ws_table *table) {
    return table->cells.count / table->kind->column_count;
}

size_t ws_table_column_count(const ws_table *table) {
    return table->kind->column_count;
}

const char *ws_table_column_name(const ws_table *table, size_t column) {
    return table->kind->columns[column].name;
}

ws_type ws_table_column_type(const ws_table *table, size_t column) {
    return table->kind->columns[column].type;
}

size_t ws_table_find_column(const ws_table *table, const char *name) {
    for (size_t i = 0; i < table->kind->column_count; i++)
        if (!strcmp(table->kind->columns[i].name, name)) return i;
    return SIZE_MAX;
}

static const Cell *known_cell(const ws_table *table, size_t row, size_t column) {
    if (row >= ws_table_row_count(table) || column >= table->kind->column_count) return NULL;
    const Cell *cell = table_row(table, row) + column;
    return cell->is_known ? cell : NULL;
}

bool ws_table_integer(const ws_table *table, size_t row, size_t column, int64_t *value) {
    const Cell *cell = known_cell(table, row, column);
    if (!cell || cell->is_text || cell->is_real || ws_table_column_type(table, column) == WS_TYPE_SHARE) return false;
    *value = cell->integer;
    return true;
}

bool ws_table_share(const ws_table *table, size_t row, size_t column, double *value) {
    const Cell *cell = known_cell(table, row, column);
    if (!cell || (!cell->is_real && ws_table_column_type(table, column) != WS_TYPE_SHARE)) return false;
    *value = cell->share;
    return true;
}

const char *ws_table_text(const ws_table *table, size_t row, size_t column, size_t *length) {
    const Cell *cell = known_cell(table, row, column);
    if (!cell || !cell->is_text) return NULL;
    if (length) *length = cell->length;
    return cell->text;
}

size_t ws_result_finding_count(const ws_result *result) {
    return result->findings.count;
}

const char *ws_result_finding_code(const ws_result *result, size_t index) {
    return result->findings.items[index].code;
}

const char *ws_result_finding_message(const ws_result *result, size_t index) {
    return result->findings.items[index].message;
}

ws_severity ws_result_finding_severity(const ws_result *result, size_t index) {
    return result->findings.items[index].severity;
}

size_t ws_result_warning_count(const ws_result *result) {
    return result->warnings.count;
}

const char *ws_result_warning_code(const ws_result *result, size_t index) {
    return result->warnings.items[index].code;
}

const char *ws_result_warning_message(const ws_result *result, size_t index) {
    return result->warnings.items[index].message;
}

uint64_t ws_result_warning_occurrences(const ws_result *result, size_t index) {
    return result->warnings.items[index].count;
}

const char *ws_result_warning_path(const ws_result *result, size_t index) {
    return result->inputs.items[result->warnings.items[index].input].path.data;
}
