// An event's arguments as one JSON object, whatever format it came from. Readers of formats other than Chrome's put
// some of them in tables only, and those get the PyTorch profiler's keys.
#pragma once

#include "timeline/texts.h"

enum {
    NEEDS_WHOLE_ARGUMENTS =
        NEEDS_ARGUMENTS | NEEDS_SLICES | NEEDS_RECORDS | NEEDS_CORRELATIONS | NEEDS_SEQUENCES | NEEDS_DETAILS
};

// Appends "{}" if it has none. Slices are best asked for in order.
void write_slice_arguments(TextReader *reader, uint32_t slice, Buffer *out);
// The same without spaces, so that equal arguments are equal text.
void write_compact_slice_arguments(TextReader *reader, uint32_t slice, Buffer *out);
