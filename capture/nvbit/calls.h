// The driver calls that launch a kernel, that put one into a graph, or that begin or end a capture.
#pragma once

#include "api.h"
#include "capture.h"

namespace warpsight {

struct Call {
    enum Kind { OTHER, KERNEL, OLD_KERNEL, GRAPH, NODE, BEGIN_CAPTURE, END_CAPTURE } kind = OTHER;
    CUfunction function = nullptr;
    CUcontext context = nullptr; // of a node that names one
    CUstream stream = nullptr;   // the one to wait for
    LaunchFacts facts{};         // an OLD_KERNEL lacks the block's size and its shared memory
};

Call describe_call(nvbit_api_cuda_t id, const void *parameters);

} // namespace warpsight
