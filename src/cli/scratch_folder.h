// A private folder, under TMPDIR, for another program to write into.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Leaves its sealed name in `path`.
bool scratch_folder_make(Buffer *path, ws_error *error) MUST_CHECK;
// With all that is in it. Also frees `path`, which may be empty.
void scratch_folder_remove(Buffer *path);
