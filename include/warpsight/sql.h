/* SQL over traces, by SQLite. docs/sql.md lists the tables and functions. */
#ifndef WARPSIGHT_SQL_H
#define WARPSIGHT_SQL_H

#include "arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_statement ws_statement;

typedef struct ws_sql_options {
    size_t size;
    /* Called often while the statement runs, with 0 for both figures. Return false to cancel. While a trace is being
     * read, its own callback is called instead. */
    ws_progress_fn *progress;
    void *progress_context;
    /* By trace, or NULL: it was only found in a folder, so it is left out with a note if it proves to be no trace. */
    const bool *were_found;
} ws_sql_options;

/* Checks one SELECT statement, and reads what it needs of the timelines. The traces are one database, and must outlive
 * the statement. Statements on one trace may run on several threads. A mistake in the text is WS_ERROR_ARGUMENT, with
 * its line and column. `options` may be NULL. */
WS_API ws_statement *ws_sql_prepare(ws_trace *const *traces, size_t count, const char *text,
                                    const ws_sql_options *options, ws_error *error);
/* The next rows as the table "rows": at most `most_rows`, or all that are left if that is 0. A column's type is that of
 * its cells among them. The result's inputs and warnings are about all that has been read so far. */
WS_API ws_result *ws_sql_read(ws_statement *statement, size_t most_rows, ws_error *error);
/* Whether ws_sql_read has given the last row. */
WS_API bool ws_sql_is_done(const ws_statement *statement);
WS_API void ws_sql_close(ws_statement *statement);

/* The rest of the rows as a stream, which takes the statement over, also on failure. The first batch is read at once,
 * and decides the types. ws_export_warnings takes this stream too. */
WS_API bool ws_sql_export(ws_statement *statement, struct ArrowArrayStream *stream, ws_error *error);

/* The tables "tables", "columns" and "functions". The analyses are run to learn their tables. With no traces, it has
 * those of both kinds of trace, but none of analyses. */
WS_API ws_result *ws_sql_schema(ws_trace *const *traces, size_t count, const ws_sql_options *options, ws_error *error);

#ifdef __cplusplus
}
#endif

#endif
