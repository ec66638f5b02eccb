// A small text file, line by line, on one thread.
#pragma once

#include "io/source.h"

typedef struct Lines {
    Source *source;
    Buffer text;
    size_t taken;
    uint64_t number; // of the line last given, from 1
    Damage damage;
} Lines;

bool lines_open(Lines *lines, const char *path, ws_error *error) MUST_CHECK;
// Without its line ending, and valid until the next call. False at the end, or with `error` set.
bool lines_next(Lines *lines, Text *line, ws_error *error);
void lines_close(Lines *lines);
