#include "main_log.h"

#include <unistd.h>

#include "base/utf8.h"
#include "files.h"

static void __attribute__((format(printf, 4, 0)))
add_line(const MainLog *log, int also, const char *prefix, const char *format, va_list args) {
    Buffer words = {0}, line = {0};
    buffer_vformat(&words, format, args);
    buffer_string(&line, prefix);
    utf8_append_visible(&line, buffer_view(&words));
    buffer_char(&line, '\n');
    if (log->file >= 0) file_write_all(log->file, buffer_view(&line));
    if (also >= 0) file_write_all(also, buffer_view(&line));
    buffer_free(&words);
    buffer_free(&line);
}

void main_log_say(const MainLog *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_line(log, STDOUT_FILENO, "", format, args);
    va_end(args);
}

void main_log_note(const MainLog *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_line(log, log->verbosity ? STDOUT_FILENO : -1, "", format, args);
    va_end(args);
}

void main_log_vwarn(const MainLog *log, const char *format, va_list args) {
    add_line(log, STDERR_FILENO, "warpsight: ", format, args);
}

void main_log_warn(const MainLog *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    main_log_vwarn(log, format, args);
    va_end(args);
}
