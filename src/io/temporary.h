// Scratch files, in the folder that TMPDIR names.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Makes an empty file, and leaves its sealed name in `path`.
bool temporary_create(Buffer *path, ws_error *error) MUST_CHECK;
// Takes the file's name away, so that it vanishes however the process ends. `path` then still opens it, but only in
// this process.
void temporary_hide(Buffer *path);
// Also frees `path`.
void temporary_remove(Buffer *path);
// From errno. Always false.
bool fail_temporary(ws_error *error);
