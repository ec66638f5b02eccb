// The main log. Any thread may use it.
#pragma once

#include "base/buffer.h"

typedef struct MainLog {
    int file; // or -1
    uint32_t verbosity;
} MainLog;

// To the log and to standard output.
void main_log_say(const MainLog *log, const char *format, ...) PRINTF_LIKE(2);
// To the log alone, unless the verbosity is above 0.
void main_log_note(const MainLog *log, const char *format, ...) PRINTF_LIKE(2);
// To the log and to standard error.
void main_log_warn(const MainLog *log, const char *format, ...) PRINTF_LIKE(2);
void main_log_vwarn(const MainLog *log, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
