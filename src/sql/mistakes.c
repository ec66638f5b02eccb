#include "sql/mistakes.h"

#include "base/suggestion.h"
#include "base/utf8.h"
#include "sql/analyses.h"

// What follows `start` in the last error; without data if that starts otherwise.
static Text name_in_error(const Connection *connection, const char *start) {
    Text words = text_of(sqlite3_errmsg(connection->handle));
    return text_skip(&words, start) ? words : (Text){0};
}

Text missing_table(const Connection *connection) {
    Text name = name_in_error(connection, "no such table: ");
    if (name.data) text_skip(&name, "main.");
    return name;
}

static Text without_qualifier(Text name) {
    const char *dot = memrchr(name.data, '.', name.length);
    return dot ? text_between(dot + 1, text_end(name)) : name;
}

static bool is_in_word(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

// SQLite has no place for a missing table, and before 3.38 for nothing.
static const char *find_place(const Connection *connection, const char *text, Text name) {
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(connection->handle);
    if (offset >= 0 && (size_t)offset <= strlen(text)) return text + offset;
#endif
    if (!strcmp(sqlite3_errmsg(connection->handle), "incomplete input")) return text_end(text_trim(text_of(text)));
    for (const char *at = text; name.length && *at; at++)
        if (!strncmp(at, name.data, name.length) && !is_in_word(at[name.length]) && (at == text || !is_in_word(at[-1])))
            return at;
    return NULL;
}

static bool suggest(const Suggestion *suggestion, Buffer *out) {
    if (suggestion->best) buffer_format(out, ". Did you mean '%s'?", suggestion->best);
    return suggestion->best != NULL;
}

static void list_tables(const Connection *connection, const char *analysis, Buffer *out) {
    const char *before = ". There are ";
    for (size_t i = 0; i < connection->tables.count; i++) {
        const SqlTable *table = connection->tables.items[i];
        if (analysis != (table->results ? analysis_of_table(connection, text_of(table->name)) : NULL)) continue;
        buffer_format(out, "%s%s", before, table->name);
        before = ", ";
    }
    if (!analysis) buffer_string(out, ", and those of analyses, such as summary_totals");
}

static void advise_on_table(const Connection *connection, Text name, Buffer *out) {
    for (const SqlTable *const *table = SQL_TABLES; *table; table++) {
        if (!text_is_any_case(name, (*table)->name)) continue;
        buffer_format(out, ". It needs %s", (*table)->kind == WS_TIMELINE ? "a timeline" : "an instruction trace");
        return;
    }
    Suggestion suggestion = {name};
    for (size_t i = 0; i < connection->tables.count; i++)
        suggestion_consider(&suggestion, text_of(connection->tables.items[i]->name), connection->tables.items[i]->name);
    const char *analysis = analysis_of_table(connection, name);
    // The bare name of an analysis is the start of all its tables.
    if ((analysis && name.length == strlen(analysis)) || !suggest(&suggestion, out))
        list_tables(connection, analysis, out);
}

static void advise_on_column(const Connection *connection, Text name, const char *place, Buffer *out) {
    Suggestion suggestion = {without_qualifier(name)};
    for (size_t i = 0; i < connection->named.count; i++) {
        const SqlTable *table = connection->named.items[i];
        for (size_t column = 0; column < sql_column_count(table); column++)
            if (!text_is_any_case(suggestion.typed, sql_column(table, column)->name))
                suggestion_consider(&suggestion, text_of(sql_column(table, column)->name),
                                    sql_column(table, column)->name);
    }
    if (suggest(&suggestion, out)) return;
    if (place && *place == '"') buffer_string(out, ". Text goes in single quotes");
    for (size_t i = 0; !(place && *place == '"') && i < connection->named.count; i++) {
        const SqlTable *table = connection->named.items[i];
        buffer_format(out, ". %s has", table->name);
        for (size_t column = 0; column < sql_column_count(table); column++)
            buffer_format(out, "%s %s", column ? "," : "", sql_column(table, column)->name);
    }
}

// The connection is of no more use, so its guard can go. `name` must not lie in its last error.
static void advise_on_function(Connection *connection, Text name, Buffer *out) {
    Suggestion suggestion = {name};
    sqlite3_stmt *list = NULL;
    sqlite3_set_authorizer(connection->handle, NULL, NULL);
    sqlite3_prepare_v2(connection->handle, "SELECT DISTINCT name FROM pragma_function_list ORDER BY 1", -1, &list,
                       NULL);
    while (list && sqlite3_step(list) == SQLITE_ROW) {
        const char *known = (const char *)sqlite3_column_text(list, 0);
        if (known && (known = arena_copy(&connection->arena, text_of(known)).data))
            suggestion_consider(&suggestion, text_of(known), known);
    }
    sqlite3_finalize(list);
    suggest(&suggestion, out);
}

bool fail_at(Connection *connection, const char *text, const char *place, const char *words) {
    ws_error *error = &connection->workspace.error;
    if (!place) return FAIL(error, WS_ERROR_ARGUMENT, "%s", words);
    size_t line = 1;
    for (const char *end; (end = memchr(text, '\n', (size_t)(place - text))); line++)
        text = end + 1;
    return FAIL(error, WS_ERROR_ARGUMENT, "line %zu, column %zu: %s", line, utf8_length(text_between(text, place)) + 1,
                words);
}

bool fail_to_read_only(Connection *connection) {
    return FAIL(&connection->workspace.error, WS_ERROR_ARGUMENT,
                "not authorized: a statement can only read, so it is a SELECT, with no ATTACH, PRAGMA or extension");
}

static bool fail_with_advice(Connection *connection, const char *text) {
    Text table = missing_table(connection), column = name_in_error(connection, "no such column: "),
         function = name_in_error(connection, "no such function: ");
    const char *place = find_place(connection, text, table.data ? table : column.data ? column : function);
    Buffer words = {0};
    buffer_string(&words, sqlite3_errmsg(connection->handle));
    if (table.data) advise_on_table(connection, table, &words);
    if (column.data) advise_on_column(connection, column, place, &words);
    if (text_is(buffer_view(&words), "no query solution"))
        buffer_string(&words, ". ancestors needs the id of a slice, as in ancestors(s.id)");
    if (function.data && (function = arena_copy(&connection->arena, function)).data)
        advise_on_function(connection, function, &words);
    if (buffer_seal(&words)) fail_at(connection, text, place, words.data);
    buffer_free(&words);
    return connection_fail_memory(connection);
}

bool fail_as_sqlite_did(Connection *connection, const char *text) {
    ws_error *error = &connection->workspace.error;
    int code = sqlite3_errcode(connection->handle);
    if (error->status != WS_OK || code == SQLITE_NOMEM) return fail_memory(error);
    if (code == SQLITE_INTERRUPT) return FAIL(error, WS_ERROR_CANCELLED, "cancelled");
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        return FAIL(error, WS_ERROR_IO, "cannot sort in a temporary file (TMPDIR chooses the folder): %s",
                    sqlite3_errmsg(connection->handle));
    bool would_write = connection->was_refused || text_ends(text_of(sqlite3_errmsg(connection->handle)), "be modified");
    return would_write ? fail_to_read_only(connection) : fail_with_advice(connection, text);
}
