// Command lines as text, by the rules of Python's shlex. Nothing is expanded, and no shell runs.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct ShellWords {
    ARRAY(const char *) list; // ended by NULL
    Buffer bytes;
} ShellWords;

// Free the words whatever this returns.
bool shell_words_split(const char *line, ShellWords *words, ws_error *error) MUST_CHECK;
void shell_words_free(ShellWords *words);
// Quotes what a shell would not take as it stands. `words` ends with NULL.
void shell_words_join(const char *const *words, Buffer *out);
