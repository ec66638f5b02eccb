// The tables of analyses, named as in `ops_operators`. An analysis says which it has only by running, so it is run when
// a statement names a table that starts with its name.
#pragma once

#include "sql/connection.h"

// The analysis that would have that table, if it suits one of the traces; or NULL.
const char *analysis_of_table(const Connection *connection, Text table);
bool analysis_has_run(const Connection *connection, const char *name);
// These give false with the workspace's error set.
bool analysis_add_tables(Connection *connection, const char *name) MUST_CHECK;
bool analyses_add_all_tables(Connection *connection) MUST_CHECK;
