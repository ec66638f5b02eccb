// NVBit's callbacks. The traced launches of a context run one at a time, and each is waited for.
#include <memory>
#include <unistd.h>
#include <utility>

#include "calls.h"
#include "code.h"
#include "context.h"
#include "unloading.h"

using namespace warpsight;

// `warpsight doctor` looks for these words in the file.
[[gnu::used]] static const char BUILT_WITH[] = "warpsight's tracer on NVBit " NVBIT_VERSION;

namespace {

using Stack = std::unique_ptr<CallStack, decltype(&call_stack_free)>;

// Never destroyed, since callbacks come both before and after this library's constructors and destructors.
struct Process {
    Tracer *tracer = nullptr;
    std::mutex lock;
    std::unordered_map<CUcontext, std::shared_ptr<Context>> contexts;
    Unloading unloading;
};

Process &process() {
    static Process &only = *new Process;
    return only;
}

// A launch, or the beginning or end of a capture, between the entry of its call and the exit.
struct Pending {
    nvbit_api_cuda_t id;
    Call call;
    std::shared_ptr<Context> context;
    Stack stack;
    std::unique_lock<std::mutex> launching;
};

// Plain values, which outlive the thread's destructors.
thread_local Pending *pending;
thread_local bool is_in_callback;

std::shared_ptr<Context> find(CUcontext handle) {
    std::lock_guard lock(process().lock);
    auto found = process().contexts.find(handle);
    return found == process().contexts.end() ? nullptr : found->second;
}

// The tracer's own calls to the driver raise events too, and no exception may reach the driver.
template <class Work> void guarded(Work work) {
    Tracer *tracer = process().tracer;
    if (!tracer || !tracer_is_of_this_process(tracer)) return;
    bool was_in_callback = is_in_callback;
    is_in_callback = true;
    try {
        work(tracer);
    } catch (const std::exception &error) {
        tracer_warn(tracer, "a kernel may be missing from the trace: %s", error.what());
    }
    is_in_callback = was_in_callback;
}

void complete_old_launch(CUcontext handle, Call &call) {
    func_config_t config{};
    nvbit_get_func_config(handle, call.function, &config);
    call.facts.block[0] = config.blockDimX;
    call.facts.block[1] = config.blockDimY;
    call.facts.block[2] = config.blockDimZ;
    call.facts.dynamic_shared_bytes = config.shmem_dynamic_nbytes;
}

void enter_kernel(Tracer *tracer, Pending &launch) {
    Call &call = launch.call;
    Context &context = *launch.context;
    KnownKernel known = context.prepare(call.function, call.facts.cluster);
    if (call.kind == Call::OLD_KERNEL) complete_old_launch(context.handle, call);
    uint64_t id = tracer_number_launch(tracer);
    bool has_probes = known.is_traced() && tracer_probes_launch(tracer, id);
    launch.stack.reset(tracer_call_stack(tracer, has_probes));
    call.facts.stack = launch.stack.get();
    call.facts.cluster = known.cluster;
    Functions paused; // traced functions that this launch runs without their probes
    if (!has_probes) paused = known.is_traced() ? known.code : context.traced_callees(call.function);
    if (has_probes || !paused.empty() || !known.stale.empty()) {
        wait_for_stream(context.handle, call.stream); // so that earlier work does not count towards the timeouts
        launch.launching = std::unique_lock(context.launching);
        context.probes.turn_off(known.stale);
        context.probes.pause(paused);
    }
    if (has_probes) {
        nvbit_set_at_launch(context.handle, call.function, id); // NVBit takes the value as it enables the probes
        context.probes.turn_on_kernel(known.code);
    }
    kernel_launch(known.kernel, &call.facts, id); // last, since it starts the timeouts and enabling can take long
}

void enter_graph(Tracer *tracer, Pending &launch) {
    launch.stack.reset(tracer_call_stack(tracer, tracer_instruments(tracer)));
    if (!launch.context->has_traced_kernel) return;
    wait_for_stream(launch.context->handle, launch.call.stream);
    launch.launching = std::unique_lock(launch.context->launching);
    launch.context->probes.resume();
}

void enter_node(Context &context, const Call &call) {
    KnownKernel known = context.prepare(call.function, call.facts.cluster);
    if (!known.is_traced() && known.stale.empty()) return;
    std::lock_guard lock(context.launching);
    context.probes.turn_off(known.stale);
    if (known.is_traced()) context.probes.turn_on_kernel(known.code);
}

// False if the call is about to fail.
bool resolve(CUcontext handle, Call &call) {
    CUfunction given = call.function;
    if (!given || !(call.function = resolve_function(handle, given))) return false;
    if (call.function == given) return true;
    std::lock_guard lock(process().lock);
    process().unloading.add_part(given, call.function);
    return true;
}

void enter(Tracer *tracer, CUcontext handle, nvbit_api_cuda_t id, const Call &given) {
    std::shared_ptr<Context> context = find(given.context ? given.context : handle);
    if (!context) return;
    auto launch = std::unique_ptr<Pending>(new Pending{id, given, context, {nullptr, call_stack_free}, {}});
    Call &call = launch->call;
    switch (call.kind) {
    case Call::BEGIN_CAPTURE: {
        if (!tracer_instruments(tracer)) return;
        std::lock_guard lock(context->launching);
        context->probes.begin_capture();
        break;
    }
    case Call::END_CAPTURE:
        if (runs_now(call.stream)) return;
        break;
    case Call::GRAPH:
        if (!runs_now(call.stream)) return;
        enter_graph(tracer, *launch);
        break;
    default:
        if (!resolve(context->handle, call)) return;
        if (call.kind == Call::NODE || !runs_now(call.stream)) return enter_node(*context, call);
        enter_kernel(tracer, *launch);
    }
    pending = launch.release();
}

void leave(const CUresult *status) {
    std::unique_ptr<Pending> launch(std::exchange(pending, nullptr));
    const Call &call = launch->call;
    Context &context = *launch->context;
    bool has_run = !status || *status == CUDA_SUCCESS;
    // A capture that was spoilt ends too, though with an error.
    if (call.kind == Call::BEGIN_CAPTURE ? !has_run : call.kind == Call::END_CAPTURE && runs_now(call.stream))
        ProbeSwitch::end_capture();
    if (!launch->launching) return;
    if (call.kind != Call::GRAPH || context.has_traced_node.exchange(false))
        context.finish_launches(wait_for_stream(context.handle, call.stream) != CUDA_SUCCESS || !has_run);
}

// A library's code is in every context.
void follow_unloading(nvbit_api_cuda_t id, bool is_exit, const void *parameters, const CUresult *status) {
    std::unique_lock lock(process().lock);
    if (is_exit && (!status || *status == CUDA_SUCCESS)) process().unloading.see_handles(id, parameters);
    Handles gone = is_exit ? Handles{} : process().unloading.take_unloaded(id, parameters);
    if (gone.empty()) return;
    auto contexts = process().contexts;
    lock.unlock();
    for (const auto &[handle, context] : contexts)
        context->retire(gone);
}

} // namespace

void nvbit_at_init() {
    if (process().tracer) return;
    setenv("CUDA_MANAGED_FORCE_DEVICE_ALLOC", "1", 0);
    if ((process().tracer = tracer_start(TMA_DECODER))) return;
    fflush(nullptr);
    _exit(1); // exit handlers would call the driver, which is still starting
}

void nvbit_at_term() {
    guarded(tracer_stop);
}

void nvbit_at_ctx_init(CUcontext handle) {
    guarded([&](Tracer *tracer) {
        std::lock_guard lock(process().lock);
        process().contexts[handle] = std::make_shared<Context>(tracer, handle);
    });
}

void nvbit_tool_init(CUcontext handle) {
    guarded([&](Tracer *) {
        if (auto context = find(handle)) context->start();
    });
}

void nvbit_at_ctx_term(CUcontext handle) {
    guarded([&](Tracer *) {
        if (auto context = find(handle)) context->stop();
        std::lock_guard lock(process().lock);
        process().contexts.erase(handle);
    });
}

void nvbit_at_cuda_event(CUcontext handle, int is_exit, nvbit_api_cuda_t id, const char *name, void *parameters,
                         CUresult *status) {
    if (is_in_callback) return;
    if (pending && is_exit && id == pending->id) guarded([&](Tracer *) { leave(status); });
    if (parameters && Unloading::follows(id))
        guarded([&](Tracer *) { follow_unloading(id, is_exit, parameters, status); });
    if (pending || is_exit || !parameters) return;
    Call call = describe_call(id, parameters);
    if (call.kind != Call::OTHER) guarded([&](Tracer *tracer) { enter(tracer, handle, id, call); });
    if (id == API_CUDA_cuLaunchCooperativeKernelMultiDevice)
        guarded([&](Tracer *tracer) { tracer_warn(tracer, "kernels launched by %s are not traced", name); });
}

void nvbit_at_graph_node_launch(CUcontext handle, CUfunction function, CUstream stream, uint64_t launch_handle) {
    guarded([&](Tracer *tracer) {
        std::shared_ptr<Context> context = find(handle);
        if (!context) return;
        func_config_t config{};
        nvbit_get_func_config(handle, function, &config);
        KnownKernel known = context->recall(function, config);
        LaunchFacts facts{{config.gridDimX, config.gridDimY, config.gridDimZ},
                          {config.blockDimX, config.blockDimY, config.blockDimZ},
                          config.shmem_dynamic_nbytes,
                          known.cluster,
                          uintptr_t(stream),
                          true,
                          pending ? pending->stack.get() : nullptr};
        uint64_t id = tracer_number_launch(tracer);
        kernel_launch(known.kernel, &facts, id);
        if (!known.is_traced()) return;
        nvbit_set_at_launch(handle, function, id, stream, launch_handle);
        context->has_traced_node = true;
    });
}
