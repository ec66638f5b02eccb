// Python's pickle format, as plain data only. Nothing is imported or called: an opcode that would do so is refused.
#pragma once

#include "io/source.h"
#include "timeline/formats/objects.h"

bool pickle_read(Objects *objects, Text bytes, ws_error *error) MUST_CHECK;
// Holds only a piece of the file at a time.
bool pickle_read_source(Objects *objects, Source *source, Damage *damage, ws_error *error) MUST_CHECK;
