// A kernel with the functions that it calls, and what is written when it is launched.
#pragma once

#include "base/map.h"
#include "site.h"

struct TracedKernel {
    Channel *channel;
    KernelFacts facts;
    const TracedFunction *own; // NULL if the kernel is not traced
    Map first_ids;             // a callee's number to the opcode_id of its first instruction
    Buffer table, file_name, cubin_path;
    bool sends_records;
};

// The first line of a launch's trace.
void kernel_write_header(Buffer *out, const TracedKernel *kernel, const LaunchFacts *launch);
// The LAUNCH line and the kernel event. The caller holds the tracer's lock.
void kernel_log_launch(const TracedKernel *kernel, const LaunchFacts *launch, uint64_t id);
