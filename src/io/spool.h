// Texts put aside to be read back once, in order. Past a few megabytes they go to a temporary file.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

typedef struct Spool {
    Buffer memory;
    size_t taken;
    FILE *file; // holds what came after `memory` was full
    Buffer item;
    bool is_rewound;
} Spool;

bool spool_add(Spool *spool, Text text, ws_error *error) MUST_CHECK;
// PADDING readable bytes follow the text, which is valid until the next call. False at the end, or with `error` set.
bool spool_next(Spool *spool, Text *text, ws_error *error);
void spool_free(Spool *spool);
