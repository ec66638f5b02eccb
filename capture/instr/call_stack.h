// Where on the host a kernel was launched from.
#pragma once

#include "capture.h"
#include "settings.h"

struct CallStack {
    Buffer frames; // a JSON list
    uint64_t hash;
    const char *source;
};

// NULL if there are no frames.
CallStack *call_stack_take(StackMode mode);
