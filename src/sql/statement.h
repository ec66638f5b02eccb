// A statement that is being answered: the handle of the public interface.
#pragma once

#include "sql/connection.h"

typedef struct AnswerColumn {
    const char *name; // no two have the same
    ws_type declared; // of the table's column that it is; otherwise WS_TYPE_ANY
} AnswerColumn;

struct ws_statement {
    Connection connection;
    const char *text;
    sqlite3_stmt *prepared;
    ARRAY(AnswerColumn) columns;
    bool has_begun, is_done; // once it has begun, it stands on a row that has not been given yet, or is done
    uint64_t rows_given;
};

enum { USUAL_SHOWN_ROWS = 100 };

// As ws_sql_read. It also stops once the cells take `most_bytes`.
ws_result *statement_read(ws_statement *statement, size_t most_rows, size_t most_bytes, ws_error *error);
