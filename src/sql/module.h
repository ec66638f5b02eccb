// A table as one of SQLite's virtual tables.
#pragma once

#include "sql/connection.h"

// False if memory is short. The table must outlive the connection's handle.
bool module_add(Connection *connection, const SqlTable *table) MUST_CHECK;
