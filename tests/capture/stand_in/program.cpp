// Usage: stand_in_driver < SCRIPT
// Plays a CUDA program. The script's orders are the names of driver calls.
#include <functional>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

#include "stand_in.h"

namespace {

std::vector<CUfunction> graph;
bool has_tool;

CUkernel kernel_of(CUfunction function) {
    return reinterpret_cast<CUkernel>(uintptr_t(function) | 1);
}

template <class Parameters> void call(nvbit_api_cuda_t id, Parameters parameters, const std::function<void()> &work) {
    CUresult status = CUDA_SUCCESS;
    stand_in.call++;
    nvbit_at_cuda_event(CONTEXT, 0, id, "a call", &parameters, &status);
    finish_probe();
    work();
    nvbit_at_cuda_event(CONTEXT, 1, id, "a call", &parameters, &status);
    machine_require(stand_in.mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "the capture mode left changed");
    machine_require(stand_in.pushed.empty(), "a context left pushed");
    run_queued();
}

void start_kernel(CUfunction handle, CUstream stream) {
    Function &function = function_of(handle);
    machine_require(!function.is_enabled || function.value_in == stand_in.call, "a launch without its value");
    machine_require(!function.is_enabled || stand_in.tool_threads.size() == 1, "the receiver is not known to NVBit");
    const MachineFunction *code = machine_function(function.index);
    for (size_t i = 0; i < code->callee_count; i++)
        machine_require(function_of(handle_of(code->callees[i])).is_enabled == function.is_enabled,
                        "a kernel and its callee, only one of them with probes");
    machine_require(!function.is_enabled || !function.is_stale, "unloaded code run in place of the new");
    machine_require(!stand_in.is_code_in_flight, "a launch that may overtake its code");
    stand_in.is_busy_elsewhere |= stream == OTHER_STREAM;
    if (stream == OTHER_STREAM) return;
    stand_in.running = stream;
    stand_in.queued.emplace_back(function.is_enabled, function.value);
}

template <class Parameters> void launch(nvbit_api_cuda_t id, Parameters parameters, CUstream stream) {
    if (!std::exchange(has_tool, true)) nvbit_tool_init(CONTEXT);
    call(id, parameters, [&] {
        CUfunction handle = resolved(parameters.f);
        Function &function = function_of(handle);
        machine_require(!function.probed_in || function.enabled_in == stand_in.call, "probes not enabled for a launch");
        if (stream && stream == stand_in.capturing)
            graph.push_back(handle);
        else
            start_kernel(handle, stream);
    });
}

// The script's warps are those of the last node.
template <class Parameters> void launch_graph(nvbit_api_cuda_t id, Parameters parameters, CUstream stream) {
    call(id, parameters, [&] {
        stand_in.phase = Phase::NODE_LAUNCH;
        for (CUfunction node : graph) {
            nvbit_at_graph_node_launch(CONTEXT, node, STREAM, NODE_HANDLE);
            stand_in.queued.clear();
            start_kernel(node, stream);
        }
        stand_in.phase = Phase::PROGRAM;
    });
}

bool obey_launch(const std::string &verb, CUfunction f, const uint32_t *grid, const uint32_t *block) {
#define SHAPE grid[0], grid[1], grid[2], block[0], block[1], block[2], 64
#define LAUNCH(name, stream, ...)                                                                                      \
    if (verb == #name) return launch(API_CUDA_##name, name##_params{__VA_ARGS__}, stream), true
    CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {2, 1, 1};
    CUlaunchConfig own{SHAPE, STREAM, &cluster, 1}, per_thread{SHAPE, nullptr, nullptr, 0};
    LAUNCH(cuLaunchKernel, STREAM, f, SHAPE, STREAM);
    LAUNCH(cuLaunchKernel_ptsz, CU_STREAM_PER_THREAD, f, SHAPE, nullptr);
    LAUNCH(cuLaunchCooperativeKernel, nullptr, f, SHAPE, nullptr);
    LAUNCH(cuLaunchCooperativeKernel_ptsz, STREAM, f, SHAPE, STREAM);
    LAUNCH(cuLaunchKernelEx, STREAM, &own, f);
    LAUNCH(cuLaunchKernelEx_ptsz, CU_STREAM_PER_THREAD, &per_thread, f);
    if (verb == "on_other_stream")
        return launch(API_CUDA_cuLaunchKernel, cuLaunchKernel_params{f, SHAPE, OTHER_STREAM}, OTHER_STREAM), true;
    LAUNCH(cuLaunch, nullptr, f);
    LAUNCH(cuLaunchGrid, nullptr, f, int(grid[0]), int(grid[1]));
    LAUNCH(cuLaunchGridAsync, STREAM, f, int(grid[0]), int(grid[1]), STREAM);
    return false;
}

bool obey_node(const std::string &verb, CUfunction f) {
#define NODE(name, node)                                                                                               \
    if (verb == #name) {                                                                                               \
        name##_params parameters{};                                                                                    \
        parameters.nodeParams = &(node);                                                                               \
        return call(API_CUDA_##name, parameters, [&] { graph.push_back(resolved(f)); }), true;                         \
    }
    CUDA_KERNEL_NODE_PARAMS_v1 first{f};
    CUDA_KERNEL_NODE_PARAMS_v2 second{};
    second.kern = kernel_of(f);
    CUgraphNodeParams any{CU_GRAPH_NODE_TYPE_KERNEL};
    any.kernel.func = f;
    NODE(cuGraphAddKernelNode, first)
    NODE(cuGraphAddKernelNode_v2, second)
    NODE(cuGraphAddNode, any)
    NODE(cuGraphAddNode_v2, any)
    NODE(cuGraphKernelNodeSetParams, first)
    NODE(cuGraphKernelNodeSetParams_v2, second)
    NODE(cuGraphExecKernelNodeSetParams, first)
    NODE(cuGraphExecKernelNodeSetParams_v2, second)
    NODE(cuGraphNodeSetParams, any)
    NODE(cuGraphExecNodeSetParams, any)
    return false;
}

// Other code takes the handles of all functions so far. NVBit keeps their instructions, probes and names.
template <class Parameters> void reload(nvbit_api_cuda_t id, Parameters parameters) {
    call(id, parameters, [] {
        stand_in.newest_module += 0x100;
        for (auto &[index, function] : stand_in.functions) {
            function.is_stale = true;
            function.module = reinterpret_cast<CUmodule>(stand_in.newest_module);
        }
    });
}

void get_kernel(CUfunction f) {
    CUkernel kernel = nullptr;
    stand_in.gives_kernels = true;
    call(API_CUDA_cuLibraryGetKernel, cuLibraryGetKernel_params{&kernel, LIBRARY, "a name"},
         [&] { kernel = kernel_of(f); });
}

void list_kernels(CUfunction f) {
    CUkernel kernel = nullptr;
    stand_in.gives_kernels = true;
    call(API_CUDA_cuLibraryEnumerateKernels, cuLibraryEnumerateKernels_params{&kernel, 1, LIBRARY},
         [&] { kernel = kernel_of(f); });
}

void get_module(CUmodule of_library) {
    CUmodule module = nullptr;
    call(API_CUDA_cuLibraryGetModule, cuLibraryGetModule_params{&module, LIBRARY}, [&] { module = of_library; });
}

void begin_capture() {
    call(API_CUDA_cuStreamBeginCapture_v2, cuStreamBeginCapture_v2_params{STREAM}, [] { stand_in.capturing = STREAM; });
}

void end_capture() {
    call(API_CUDA_cuStreamEndCapture, cuStreamEndCapture_params{STREAM}, [] { stand_in.capturing = nullptr; });
}

void in_phase(Phase phase, const std::function<void()> &callback) {
    stand_in.phase = phase;
    callback();
    stand_in.phase = Phase::PROGRAM;
}

void fork_and_exit() {
    fflush(stdout);
    if (!fork()) {
        nvbit_at_ctx_term(CONTEXT);
        nvbit_at_term();
        _exit(0);
    }
    int status;
    machine_require(wait(&status) > 0 && !status, "a forked child that cannot end");
}

void obey(const MachineOrder &order) {
    std::string verb = order.verb;
    CUfunction f = handle_of(order.function);
    const uint32_t *grid = order.grid, *block = order.block;
    if (grid[0]) function_of(f).config = {block[0], block[1], block[2], grid[0], grid[1], grid[2], 128, 64, 40};
    CUmodule module = function_of(f).module;
    const std::map<std::string, std::function<void()>> others = {
        {"cuGraphLaunch",
         [] {
             launch_graph(API_CUDA_cuGraphLaunch, cuGraphLaunch_params{nullptr, STREAM}, STREAM);
         }},
        {"cuGraphLaunch_ptsz",
         [] { launch_graph(API_CUDA_cuGraphLaunch_ptsz, cuGraphLaunch_ptsz_params{}, CU_STREAM_PER_THREAD); }},
        {"begin_capture", begin_capture},
        {"end_capture", end_capture},
        {"unseen_node", [&] { graph.push_back(f); }},
        {"refuse_memory", [] { stand_in.refuses_memory = true; }},
        {"get_kernel", [&] { get_kernel(f); }},
        {"list_kernels", [&] { list_kernels(f); }},
        {"get_module", [&] { get_module(module); }},
        {"reload_module", [&] { reload(API_CUDA_cuModuleUnload, cuModuleUnload_params{module}); }},
        {"reload_library", [] { reload(API_CUDA_cuLibraryUnload, cuLibraryUnload_params{LIBRARY}); }},
        {"fork", fork_and_exit},
        {"mark", [] { printf("mark\n"); }},
    };
    CUfunction named = stand_in.gives_kernels ? reinterpret_cast<CUfunction>(kernel_of(f)) : f;
    if (!obey_launch(verb, named, grid, block) && !obey_node(verb, named)) others.at(verb)();
}

} // namespace

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    in_phase(Phase::INIT, nvbit_at_init);
    in_phase(Phase::CONTEXT_INIT, [] { nvbit_at_ctx_init(CONTEXT); });
    for (MachineOrder order; machine_next_order(&order);)
        obey(order);
    nvbit_at_ctx_term(CONTEXT);
    machine_require(stand_in.tool_threads.empty(), "the receiver outlives its context");
    in_phase(Phase::TERM, nvbit_at_term);
}
