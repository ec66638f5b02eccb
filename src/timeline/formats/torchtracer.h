// The rows of torchtracer's cpu.db: Python calls and returns.
#pragma once

#include "timeline/formats/cupti.h"

typedef struct PythonEvent {
    int64_t time, order, line;
    uint64_t row;
    uint32_t function, file; // names
    bool is_call;
} PythonEvent;

typedef ARRAY(PythonEvent) PythonEvents;

// In order of time, without the tracer's own frames.
void torchtracer_read_events(Cupti *cupti, const Database *database, PythonEvents *events);
