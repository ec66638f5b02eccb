#include "sql/analyses.h"

#include "ranks/reduce.h"
#include "run/passes.h"
#include "trace/folder.h"

// It is about all timelines together, so it is not among the others.
static const char RANKS[] = "ranks";

static const Column FINDING_COLUMNS[] = {
    {"code", WS_TYPE_TEXT}, {"severity", WS_TYPE_TEXT}, {"message", WS_TYPE_TEXT}, {"advice", WS_TYPE_TEXT}};
static const TableKind FINDINGS = {"findings", "Findings", COLUMNS(FINDING_COLUMNS)};

static bool suits(const Analysis *analysis, ws_kind kind) {
    return kind == WS_TIMELINE ? analysis->timeline[0] != NULL : analysis->instructions[0] != NULL;
}

static bool suits_any(const Connection *connection, const Analysis *analysis) {
    return (suits(analysis, WS_TIMELINE) && connection_has_kind(connection, WS_TIMELINE)) ||
           (suits(analysis, WS_INSTRUCTIONS) && connection_has_kind(connection, WS_INSTRUCTIONS));
}

static char in_table_name(char letter) {
    return letter == '-' ? '_' : letter;
}

static bool is_table_of(Text table, const char *analysis) {
    size_t at = 0;
    while (analysis[at] && at < table.length && (table.data[at] | 0x20) == (in_table_name(analysis[at]) | 0x20))
        at++;
    return !analysis[at] && (at == table.length || table.data[at] == '_' || table.data[at] == '.');
}

const char *analysis_of_table(const Connection *connection, Text table) {
    const char *found = is_table_of(table, RANKS) && connection_has_kind(connection, WS_TIMELINE) ? RANKS : NULL;
    for (const Analysis *const *each = ANALYSES; *each; each++)
        if (is_table_of(table, (*each)->name) && suits_any(connection, *each) &&
            (!found || strlen((*each)->name) > strlen(found)))
            found = (*each)->name;
    return found;
}

bool analysis_has_run(const Connection *connection, const char *name) {
    for (size_t i = 0; i < connection->analyses.count; i++)
        if (!strcmp(connection->analyses.items[i], name)) return true;
    return false;
}

static size_t count_rows(const Row *any) {
    const ws_table *table = any->table->results[any->input];
    return table ? MIN(ws_table_row_count(table), (size_t)MOST_ROWS) : 0;
}

// Timelines and instruction traces have tables of one name with different columns.
static Cell read_cell(const Row *row, const SqlColumn *column) {
    const ws_table *table = row->table->results[row->input];
    size_t position = (size_t)(column - row->table->columns);
    if (position >= table->kind->column_count || table->kind->columns[position].name != column->name)
        position = ws_table_find_column(table, column->name);
    if (position == SIZE_MAX) return CELL_UNKNOWN;
    Cell cell = table_row(table, row->index)[position];
    cell.is_real |= table->kind->columns[position].type == WS_TYPE_SHARE;
    return cell;
}

static SqlType type_for(ws_type type) {
    if (type == WS_TYPE_SHARE || type == WS_TYPE_REAL) return SQL_REAL;
    return type == WS_TYPE_TEXT ? SQL_TEXT : type == WS_TYPE_ADDRESS ? SQL_ADDRESS : SQL_INTEGER;
}

static bool unite_columns(Connection *connection, SqlTable *table) {
    size_t most = 0;
    for (size_t i = 0; i < connection->stores.count; i++)
        if (table->results[i] &&
            (!i || !table->results[i - 1] || table->results[i]->kind != table->results[i - 1]->kind))
            most += table->results[i]->kind->column_count;
    SqlColumn *columns = arena_alloc(&connection->arena, most * sizeof *columns);
    table->columns = columns;
    for (size_t i = 0; columns && i < connection->stores.count; i++) {
        for (size_t at = 0; table->results[i] && at < table->results[i]->kind->column_count; at++) {
            const Column *column = &table->results[i]->kind->columns[at];
            size_t same = 0;
            while (same < table->column_count && strcmp(columns[same].name, column->name) != 0)
                same++;
            if (same == table->column_count)
                columns[table->column_count++] = (SqlColumn){column->name, type_for(column->type), read_cell};
            table->has_own_rank |= !strcmp(column->name, RANK_COLUMN.name);
        }
    }
    return columns != NULL;
}

static bool has_table(const Connection *connection, Text name) {
    for (size_t i = 0; i < connection->tables.count; i++)
        if (text_is(name, connection->tables.items[i]->name)) return true;
    return false;
}

// `results` is by store, and any of them may be NULL.
static bool add_table(Connection *connection, const char *analysis, const TableKind *kind, ws_result *const *results) {
    Buffer *name = &connection->workspace.text;
    name->length = 0;
    for (const char *letter = analysis; *letter; letter++)
        buffer_char(name, in_table_name(*letter));
    buffer_format(name, "_%s", kind->name);
    if (name->failed) return connection_fail_memory(connection);
    if (kind->layout == LAYOUT_PICTURE || has_table(connection, buffer_view(name))) return true;
    SqlTable *table = arena_alloc(&connection->arena, sizeof *table);
    const ws_table **tables = arena_alloc(&connection->arena, connection->stores.count * sizeof(void *));
    const char *kept_name = arena_copy(&connection->arena, buffer_view(name)).data;
    if (!table || !tables || !kept_name) return connection_fail_memory(connection);
    for (size_t i = 0; i < connection->stores.count; i++)
        tables[i] = results[i] ? ws_result_find_table(results[i], kind->name) : NULL;
    *table = (SqlTable){kept_name,         kind->title,         .kind = ANY_KIND,
                        .usual_rows = 200, .count = count_rows, .has_own_rank = analysis == RANKS,
                        .results = tables};
    return unite_columns(connection, table) ? connection_add_table(connection, table)
                                            : connection_fail_memory(connection);
}

static bool add_findings(ws_result *result) {
    ws_table *table = result_add_table(result, &FINDINGS);
    for (const Finding *each = result->findings.items; each < result->findings.items + result->findings.count; each++)
        TABLE_ADD(table, cell_string(each->code), cell_string(severity_name(each->severity)),
                  cell_string(each->message), cell_string(each->advice));
    return !result->failed;
}

static ws_result *compare_ranks(Connection *connection) {
    ws_error *error = &connection->workspace.error;
    Buffer reduced = {0};
    for (size_t i = 0; i < connection->stores.count && error->status == WS_OK; i++) {
        ws_trace *trace = connection->stores.items[i].trace;
        pthread_mutex_lock(&trace->lock);
        if (ws_trace_kind(trace) == WS_TIMELINE &&
            !trace_reduce_ranks(trace, &(ws_analyze_options){0}, &reduced, error))
            error_name_file(error, trace->path);
        pthread_mutex_unlock(&trace->lock);
    }
    if (!buffer_seal(&reduced)) fail_memory(error);
    ws_result *result = error->status == WS_OK ? ws_ranks_analyze(reduced.data, error) : NULL;
    buffer_free(&reduced);
    return result;
}

static ws_result *analyze(Store *store, const char *name) {
    ws_result *result = ws_trace_analyze(store->trace, name, &store->workspace->error);
    if (result && !store->timeline && result->inputs.count) {
        store->analyzed = result;
        store->input.records = result->inputs.items[0].records;
        store->is_read = true;
    }
    return result;
}

// The statement's other needs are not known yet. A file can be read again for its arguments, but a pipe cannot.
static bool load_for_analyses(Connection *connection) {
    for (size_t i = 0; i < connection->stores.count; i++)
        connection->needs |= trace_can_reread(connection->stores.items[i].trace)
                                 ? NEEDS_SEQUENCES | NEEDS_DETAILS | NEEDS_FLAWS
                                 : NEEDS_READ;
    return connection->is_loaded || connection_load(connection);
}

bool analysis_add_tables(Connection *connection, const char *name) {
    if (!load_for_analyses(connection)) return false;
    size_t first = connection->results.count, count = connection->stores.count;
    if (!ARRAY_ADD(connection->analyses, name) || !ARRAY_EXTEND(connection->results, first + count))
        return connection_fail_memory(connection);
    ws_result **results = connection->results.items + first;
    for (size_t i = 0; i < count; i++) {
        Store *store = &connection->stores.items[i];
        if (name == RANKS ? i > 0 : !suits(analysis_find(name), ws_trace_kind(store->trace))) continue;
        results[i] = name == RANKS ? compare_ranks(connection) : analyze(store, name);
        if (!results[i] || !add_findings(results[i])) return connection_fail_memory(connection);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t table = 0; results[i] && table < results[i]->tables.count; table++)
            if (!add_table(connection, name, results[i]->tables.items[table]->kind, results)) return false;
    return true;
}

bool analyses_add_all_tables(Connection *connection) {
    for (const Analysis *const *each = ANALYSES; *each; each++)
        if (suits_any(connection, *each) && !analysis_add_tables(connection, (*each)->name)) return false;
    return !connection_has_kind(connection, WS_TIMELINE) || analysis_add_tables(connection, RANKS);
}
