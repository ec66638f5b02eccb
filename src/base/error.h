// Filling in a ws_error. The first failure stays, since later ones are its consequences.
#pragma once

#include "base/common.h"
#include "warpsight/warpsight.h"

void error_set(ws_error *error, ws_status status, const char *format, ...) PRINTF_LIKE(3);
// "WHAT: the system's words for `number`".
void error_set_system(ws_error *error, int number, const char *what);
void error_set_like(ws_error *error, const ws_error *cause);
// Puts "PATH: " before the message.
void error_name_file(ws_error *error, const char *path);

// These are false, so that a function can `return FAIL(...)`.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

static inline bool fail_memory(ws_error *error) {
    return FAIL(error, WS_ERROR_MEMORY, "out of memory");
}

static inline bool fail_system(ws_error *error, int number, const char *what) {
    error_set_system(error, number, what);
    return false;
}

static inline bool fail_like(ws_error *error, const ws_error *cause) {
    error_set_like(error, cause);
    return false;
}

// Copies a caller's sized option struct over `known`. A newer caller is refused only if it sets what we lack.
#define options_copy(known, known_size, given, error)                                                                  \
    (options_copy_sized(known, known_size, given, error) && _Generic(*(known), ws_open_options                         \
                                                                     : open_flags_are_known, ws_analyze_options        \
                                                                     : analyze_flags_are_known, ws_render_options      \
                                                                     : render_flags_are_known, ws_report_options       \
                                                                     : report_flags_are_known)(known, error))

bool options_copy_sized(void *known, size_t known_size, const void *given, ws_error *error) MUST_CHECK;
bool open_flags_are_known(const ws_open_options *options, ws_error *error);
bool analyze_flags_are_known(const ws_analyze_options *options, ws_error *error);
bool render_flags_are_known(const ws_render_options *options, ws_error *error);
bool report_flags_are_known(const ws_report_options *options, ws_error *error);
