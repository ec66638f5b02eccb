#include "calls.h"

namespace warpsight {

namespace {

// In a call that ends in _ptsz, the null stream is the thread's own.
Call on_stream(Call::Kind kind, CUfunction function, CUstream stream, bool is_per_thread) {
    Call call{kind, function, nullptr, !stream && is_per_thread ? CU_STREAM_PER_THREAD : stream};
    call.facts.stream = uintptr_t(stream);
    return call;
}

template <class Shape> Call shaped(CUfunction function, const Shape &shape, bool is_per_thread) {
    Call call = on_stream(Call::KERNEL, function, shape.hStream, is_per_thread);
    call.facts = {{shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                  {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                  shape.sharedMemBytes,
                  {},
                  call.facts.stream};
    return call;
}

template <class Parameters> Call plain(const void *parameters, bool is_per_thread) {
    const auto &given = *static_cast<const Parameters *>(parameters);
    return shaped(given.f, given, is_per_thread);
}

template <class Parameters> Call extended(const void *parameters, bool is_per_thread) {
    const auto &given = *static_cast<const Parameters *>(parameters);
    if (!given.config) return {};
    Call call = shaped(given.f, *given.config, is_per_thread);
    for (unsigned i = 0; given.config->attrs && i < given.config->numAttrs; i++) {
        const CUlaunchAttribute &attribute = given.config->attrs[i];
        const auto &size = attribute.value.clusterDim;
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            call.facts.cluster = {CLUSTER_OF_LAUNCH, {size.x, size.y, size.z}};
    }
    return call;
}

Call old(CUfunction function, int width, int height, CUstream stream) {
    Call call = on_stream(Call::OLD_KERNEL, function, stream, false);
    call.facts.grid[0] = uint32_t(width);
    call.facts.grid[1] = uint32_t(height);
    call.facts.grid[2] = 1;
    return call;
}

Call node_of(const CUDA_KERNEL_NODE_PARAMS_v1 &node) {
    return {Call::NODE, node.func};
}

// The driver takes a CUkernel wherever it takes a function.
template <class Node> Call node_of(const Node &node) {
    return node.func ? Call{Call::NODE, node.func}
                     : Call{Call::NODE, reinterpret_cast<CUfunction>(node.kern), node.ctx};
}

Call node_of(const CUgraphNodeParams &node) {
    return node.type == CU_GRAPH_NODE_TYPE_KERNEL ? node_of(node.kernel) : Call{};
}

template <class Parameters> Call node(const void *parameters) {
    const auto *given = static_cast<const Parameters *>(parameters)->nodeParams;
    return given ? node_of(*given) : Call{};
}

template <class Parameters> Call ending(const void *parameters, bool is_per_thread) {
    return on_stream(Call::END_CAPTURE, nullptr, static_cast<const Parameters *>(parameters)->hStream, is_per_thread);
}

} // namespace

// clang-format off
#define ON_STREAM(name, read) \
    case API_CUDA_##name: return read<name##_params>(parameters, false); \
    case API_CUDA_##name##_ptsz: return read<name##_ptsz_params>(parameters, true)
#define NODE(name) case API_CUDA_##name: return node<name##_params>(parameters)
// clang-format on

Call describe_call(nvbit_api_cuda_t id, const void *parameters) {
    switch (id) {
        ON_STREAM(cuLaunchKernel, plain);
        ON_STREAM(cuLaunchCooperativeKernel, plain);
        ON_STREAM(cuLaunchKernelEx, extended);
        NODE(cuGraphAddKernelNode);
        NODE(cuGraphAddKernelNode_v2);
        NODE(cuGraphAddNode);
        NODE(cuGraphAddNode_v2);
        NODE(cuGraphKernelNodeSetParams);
        NODE(cuGraphKernelNodeSetParams_v2);
        NODE(cuGraphExecKernelNodeSetParams);
        NODE(cuGraphExecKernelNodeSetParams_v2);
        NODE(cuGraphNodeSetParams);
        NODE(cuGraphExecNodeSetParams);
        ON_STREAM(cuStreamEndCapture, ending);
    case API_CUDA_cuStreamBeginCapture:
    case API_CUDA_cuStreamBeginCapture_ptsz:
    case API_CUDA_cuStreamBeginCapture_v2:
    case API_CUDA_cuStreamBeginCapture_v2_ptsz:
    case API_CUDA_cuStreamBeginCaptureToGraph:
    case API_CUDA_cuStreamBeginCaptureToGraph_ptsz: return {Call::BEGIN_CAPTURE};
    case API_CUDA_cuGraphLaunch:
        return on_stream(Call::GRAPH, nullptr, static_cast<const cuGraphLaunch_params *>(parameters)->hStream, false);
    case API_CUDA_cuGraphLaunch_ptsz:
        return on_stream(Call::GRAPH, nullptr, static_cast<const cuGraphLaunch_ptsz_params *>(parameters)->hStream,
                         true);
    case API_CUDA_cuLaunch: return old(static_cast<const cuLaunch_params *>(parameters)->f, 1, 1, nullptr);
    case API_CUDA_cuLaunchGrid: {
        const auto &given = *static_cast<const cuLaunchGrid_params *>(parameters);
        return old(given.f, given.grid_width, given.grid_height, nullptr);
    }
    case API_CUDA_cuLaunchGridAsync: {
        const auto &given = *static_cast<const cuLaunchGridAsync_params *>(parameters);
        return old(given.f, given.grid_width, given.grid_height, given.hStream);
    }
    default: return {};
    }
}

} // namespace warpsight
