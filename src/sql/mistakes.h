// What is wrong with a statement: SQLite's words, with the place and the names that may have been meant.
#pragma once

#include "sql/connection.h"

// The table that the handle's last error says is missing; without data if it says something else.
Text missing_table(const Connection *connection);
// These set the workspace's error, unless one is set, and give false. `text` is the whole statement.
bool fail_as_sqlite_did(Connection *connection, const char *text);
bool fail_to_read_only(Connection *connection);
bool fail_at(Connection *connection, const char *text, const char *place, const char *words);
