// What the lines of reduced ranks have in common, whether they come from timelines or from dumps.
#pragma once

#include "base/symbols.h"
#include "result/result.h"
#include "json/value.h"

// A line has the lowest version that can read it.
enum { VERSION_OF_TIMELINES = 1, VERSION_OF_DUMPS = 2, SAVED_RANKS_VERSION = VERSION_OF_DUMPS };

// Leaves the object open.
void line_begin(Buffer *out, int version, Input input, const Damage *damage, const Symbols *names);
void line_write_failure(Buffer *out, Text path, const char *cause);
// With a comma before it.
void line_write_text(Buffer *out, const char *key, Text text);
// Opens a list as the next item of another, and leaves it open.
void line_begin_row(Buffer *out, const int64_t *numbers, size_t count);

typedef struct LineReader {
    Symbols *into;
    ws_error *error;
    Indexes names; // in `into`, by the line's own
    uint32_t path;
    Buffer scratch;
} LineReader;

// Checks the version, and reads the path and the names. line_end follows in any case.
bool line_open(LineReader *reader, Value line) MUST_CHECK;
bool line_read_name(LineReader *reader, Value value, uint32_t *name) MUST_CHECK;
// Turns one of the line's names into one of `into`.
bool line_map_name(const LineReader *reader, int64_t own, uint32_t *name) MUST_CHECK;
// Returns how many there were, up to `count`.
size_t line_read_numbers(Cursor *row, int64_t *numbers, size_t count);
// Returns `ok`, and otherwise sets the error.
bool line_end(LineReader *reader, bool ok);
