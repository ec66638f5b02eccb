#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(ws_error *error, ws_status status, const char *format, ...) {
    if (!error || error->status != WS_OK) return;
    va_list args;
    va_start(args, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
}

void error_set_system(ws_error *error, int number, const char *what) {
    char words[128];
    error_set(error, number == ENOMEM ? WS_ERROR_MEMORY : WS_ERROR_IO, "%s: %s", what,
              strerror_r(number, words, sizeof words));
}

void error_name_file(ws_error *error, const char *path) {
    enum { LONGEST_PATH = 600 }; // keeps room for the cause
    if (!error || error->status == WS_OK) return;
    ws_error cause = *error;
    if (!strcmp(path, "-")) path = "standard input";
    size_t excess = strlen(path) > LONGEST_PATH ? strlen(path) - LONGEST_PATH : 0;
    error->status = WS_OK;
    error_set(error, cause.status, "%s%s: %s", excess ? "..." : "", path + excess, cause.message);
}

bool options_copy(void *known, size_t known_size, const void *given, ws_error *error) {
    memset(known, 0, known_size);
    if (!given) return true;
    size_t size = *(const size_t *)given;
    if (size < sizeof size) return FAIL(error, WS_ERROR_ARGUMENT, "the `size` of the options is not set");
    for (size_t at = known_size; at < size; at++)
        if (((const char *)given)[at]) return FAIL(error, WS_ERROR_ARGUMENT, "an option needs a newer libwarpsight");
    memcpy(known, given, MIN(size, known_size));
    return true;
}
