#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

// The released ws_error has no field for the system's number, so it lies in the last bytes of the message's room.
typedef struct Tail {
    uint16_t mark, number;
} Tail;

enum { MARK = 0xe770, TAIL_AT = sizeof((ws_error *)0)->message - sizeof(Tail) };

static void set_number(ws_error *error, int number) {
    memcpy(error->message + TAIL_AT, &(Tail){MARK, (uint16_t)number}, sizeof(Tail));
}

int ws_error_number(const ws_error *error) {
    Tail tail;
    if (error->status != WS_ERROR_IO) return 0;
    memcpy(&tail, error->message + TAIL_AT, sizeof tail);
    return tail.mark == MARK ? tail.number : 0;
}

void error_set(ws_error *error, ws_status status, const char *format, ...) {
    if (!error || error->status != WS_OK) return;
    va_list args;
    va_start(args, format);
    error->status = status;
    vsnprintf(error->message, TAIL_AT, format, args);
    set_number(error, 0);
    va_end(args);
}

void error_set_system(ws_error *error, int number, const char *what) {
    char words[128];
    if (!error || error->status != WS_OK) return;
    error_set(error, number == ENOMEM ? WS_ERROR_MEMORY : WS_ERROR_IO, "%s: %s", what,
              strerror_r(number, words, sizeof words));
    set_number(error, number);
}

void error_set_like(ws_error *error, const ws_error *cause) {
    if (error && error->status == WS_OK) *error = *cause;
}

void error_name_file(ws_error *error, const char *path) {
    enum { LONGEST_PATH = 600 }; // keeps room for the cause
    if (!error || error->status == WS_OK) return;
    ws_error cause = *error;
    if (!strcmp(path, "-")) path = "standard input";
    size_t excess = strlen(path) > LONGEST_PATH ? strlen(path) - LONGEST_PATH : 0;
    error->status = WS_OK;
    error_set(error, cause.status, "%s%s: %s", excess ? "..." : "", path + excess, cause.message);
    set_number(error, ws_error_number(&cause));
}

bool options_copy_sized(void *known, size_t known_size, const void *given, ws_error *error) {
    memset(known, 0, known_size);
    if (!given) return true;
    size_t size = *(const size_t *)given;
    if (size < sizeof size) return FAIL(error, WS_ERROR_ARGUMENT, "the `size` of the options is not set");
    for (size_t at = known_size; at < size; at++)
        if (((const char *)given)[at]) return FAIL(error, WS_ERROR_ARGUMENT, "an option needs a newer libwarpsight");
    memcpy(known, given, MIN(size, known_size));
    return true;
}

static bool flags_are_within(uint64_t flags, uint64_t highest, ws_error *error) {
    return flags < 2 * highest || FAIL(error, WS_ERROR_ARGUMENT, "a flag of the options needs a newer libwarpsight");
}

bool open_flags_are_known(const ws_open_options *options, ws_error *error) {
    return flags_are_within(options->flags, WS_OPEN_ONCE, error);
}

bool analyze_flags_are_known(const ws_analyze_options *options, ws_error *error) {
    return flags_are_within(options->flags, WS_ANALYZE_GATE, error);
}

bool render_flags_are_known(const ws_render_options *options, ws_error *error) {
    return flags_are_within(options->flags, WS_RENDER_ASCII, error);
}

bool report_flags_are_known(const ws_report_options *options, ws_error *error) {
    return flags_are_within(options->flags, WS_REPORT_DIFF, error);
}
