// The functions that traces need, beyond SQLite's own.
#pragma once

#include <sqlite3.h>

#include "base/common.h"

typedef struct SqlFunction {
    const char *name, *arguments, *about;
    int argument_count;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **values); // for each row
    void (*finish)(sqlite3_context *context);                                  // of an aggregate; or NULL
} SqlFunction;

// Ended by one without a name.
extern const SqlFunction SQL_FUNCTIONS[];

// False if memory is short.
bool functions_add(sqlite3 *handle) MUST_CHECK;
