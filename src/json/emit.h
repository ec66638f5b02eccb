// Writing JSON.
#pragma once

#include "json/value.h"

// Bytes that are not UTF-8 become U+FFFD.
void emit_string(Buffer *out, Text text);
// The shortest form that reads back as the same double, laid out as Python's repr does it: "100.0", "1e-05".
void emit_real(Buffer *out, double number);
// Nanoseconds as microseconds with three decimals.
void emit_microseconds(Buffer *out, int64_t nanoseconds);
// Without spaces, and with strings escaped as emit_string does it.
void emit_compact(Buffer *out, Value value);
// Two spaces for each level and one item on a line, as if it stood `level` levels deep.
void emit_indented(Buffer *out, Value value, size_t level);
void emit_line_break(Buffer *out, size_t level);
