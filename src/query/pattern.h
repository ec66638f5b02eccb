// Regular expressions as Python's users write them, made fit for regcomp.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Leaves a sealed POSIX expression in `out`. Refuses one that would take regcomp too much memory.
bool pattern_prepare(Text given, Buffer *out, ws_error *error) MUST_CHECK;
