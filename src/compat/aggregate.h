// torchtracer's `aggregate`: Python frames and NVTX ranges as one tree of self times, in its JSON layout.
#pragma once

#include "io/database.h"

// Damage is that of each database. `failed` receives the one that an error is about.
bool aggregate_write(const Database databases[2], Damage damage[2], Buffer *out, size_t *failed,
                     ws_error *error) MUST_CHECK;
