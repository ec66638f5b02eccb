// The three checks of apr-cli's gpu-memtrace-lint, with its outcomes as Rust prints them.
#pragma once

#include "json/value.h"

enum { GATE_SCHEMA, GATE_PAIRING, GATE_TIME, GATES };

// Each outcome starts with "Ok" if its check passed. Want of memory shows in the buffers.
void memtrace_run_gates(Value root, Buffer outcomes[GATES]);
