// Writing files from inside someone else's program. There are no stdio buffers, which a fork would copy and a kill
// lose.
#pragma once

#include <pthread.h>

#include "base/buffer.h"

// 0, or the error's number. It raises neither SIGPIPE nor SIGXFSZ.
int file_write_all(int file, Text text);
// Appends all of `text`, or leaves the file as it was. A path is made if it is missing.
int file_append_whole_to(int file, Text text);
int file_append_whole(const char *path, Text text);
// Makes the folder, and gives its absolute path for free(). NULL with errno set.
char *file_make_folder(const char *path);
// Creates FOLDER/FRONT BACK ENDING. If that exists, "_pid<number>" goes after FRONT, so no file is ever shared or
// overwritten. `path` receives the name, sealed.
int file_claim(Buffer *path, const char *folder, const char *front, const char *back, const char *ending);
// Claims FOLDER/cutracer_KIND_DATE_TIME ENDING and opens it. -1 with errno set.
int file_open_dated(const char *folder, const char *kind, const char *ending);
// A thread that takes none of the program's signals.
bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context);

// The main log. Any thread may use it.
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
