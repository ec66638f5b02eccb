// A source whose text is written as it is read.
#pragma once

#include "io/source.h"

typedef struct Generator {
    void *context;
    // Appends some more. False at the end, or with an error in `report`; what was appended still counts.
    bool (*write)(void *context, Buffer *out, ReadReport *report);
    void (*release)(void *context); // may be NULL
} Generator;

// Takes over the context, also when it fails.
Source *source_of_generator(Generator generator, ws_error *error);
