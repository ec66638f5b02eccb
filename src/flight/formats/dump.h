// The dump of PyTorch's flight recorder, as a pickle or as JSON.
#pragma once

#include "flight/flight.h"
#include "io/reading.h"

Recognizer dump_recognize;

// A dump does not hold its rank: that is the number which ends the file's name, before any suffixes.
typedef struct DumpName {
    Text before, after;
    uint32_t rank;
} DumpName;

bool dump_name_read(Text path, DumpName *name);
// Adds one dump. `bytes` must be sealed.
bool dump_read(Flight *flight, Text path, Text bytes, ws_error *error) MUST_CHECK;
