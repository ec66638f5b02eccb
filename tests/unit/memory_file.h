// Bytes as a file that ws_trace_open can read.
#pragma once

#include <sys/mman.h>
#include <unistd.h>
#include <warpsight/warpsight.h>

#include "support.h"

// The same path each time, holding what was last given.
static inline const char *memory_file(const char *bytes, size_t length) {
    static char path[32];
    static int descriptor = -1;
    if (descriptor < 0) descriptor = memfd_create("trace", 0);
    assert_int_equal(ftruncate(descriptor, 0), 0);
    assert_int_equal(pwrite(descriptor, bytes, length, 0), length);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

static inline ws_result *summarise(const char *path, ws_open_options options, ws_error *error) {
    options.size = sizeof options;
    ws_trace *trace = ws_trace_open(path, &options, error);
    ws_result *result = trace ? ws_trace_analyze(trace, "summary", error) : NULL;
    ws_trace_close(trace);
    return result;
}

static inline int64_t figure(const ws_result *result, const char *table_name, const char *column) {
    const ws_table *table = ws_result_find_table(result, table_name);
    int64_t value = -1;
    assert_true(ws_table_integer(table, 0, ws_table_find_column(table, column), &value));
    return value;
}
