#include "context.h"

#include <algorithm>
#include <cstring>

#include "code.h"

namespace warpsight {

// NVBit does not promise that two threads may inspect at once. It may call nvbit_tool_init from within.
static std::recursive_mutex inspecting;

static uint32_t attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    if (cuFuncGetAttribute(&value, which, function) == CUDA_SUCCESS) return uint32_t(value);
    CUdevice device;
    bool is_known = cuCtxGetDevice(&device) == CUDA_SUCCESS &&
                    cuKernelGetAttribute(&value, which, reinterpret_cast<CUkernel>(function), device) == CUDA_SUCCESS;
    return is_known ? uint32_t(value) : 0;
}

static ClusterShape required_cluster(CUfunction function) {
    uint32_t width = attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    if (!width) return {};
    return {CLUSTER_OF_FUNCTION,
            {width, attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
             attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)}};
}

Channel *Context::channel() {
    uint32_t family = nvbit_get_sm_family(handle_);
    std::lock_guard lock(tables_);
    if (!channel_ && !(channel_ = channel_new(tracer_, uintptr_t(handle_), family))) throw std::bad_alloc();
    return channel_;
}

// nvbit.h gives the plain names to the driver's oldest functions, so the newer are named in full. The context frees
// the memory when it ends.
bool Context::allocate_ring() {
    RelaxedCapture relaxed;
    Ring ring{0, 0, tracer_ring_capacity(tracer_), 0};
    void *memory = nullptr;
    CUdeviceptr mapped = 0, on_device = 0;
    CUstream stream = nullptr; // of its own, since the null stream would join a capture
    // A graph's node, or a launch's stream, may belong to another context than the thread's.
    CUresult status = cuCtxPushCurrent_v2(handle_);
    bool is_pushed = !status;
    if (!status) status = cuMemHostAlloc(&memory, ring.capacity + RING_OVERHEAD, CU_MEMHOSTALLOC_DEVICEMAP);
    if (!status) status = cuMemHostGetDevicePointer_v2(&mapped, memory, 0);
    ring.host_memory = mapped;
    if (!status) status = cuMemAlloc_v2(&on_device, sizeof ring);
    if (!status) status = cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (!status) status = cuMemcpyHtoDAsync_v2(on_device, &ring, sizeof ring, stream);
    if (!status) status = cuStreamSynchronize(stream);
    if (stream) cuStreamDestroy_v2(stream);
    if (CUcontext popped; is_pushed) cuCtxPopCurrent_v2(&popped);
    if (!status) memset(memory, 0, ring.capacity + RING_OVERHEAD);
    if (!status && channel_start(channel(), memory, on_device, &receiver_)) {
        nvbit_set_tool_pthread(receiver_);
        return true;
    }
    const char *reason = "no thread could be started";
    if (status && cuGetErrorString(status, &reason)) reason = "an unknown error";
    tracer_warn(tracer_, "context %p has no ring, so its kernels are not traced: %s", static_cast<void *>(handle_),
                reason);
    return false;
}

void Context::start() {
    std::lock_guard lock(inspecting);
    if (has_ring_) return;
    has_ring_ = false;
    has_ring_ = tracer_instruments(tracer_) && allocate_ring();
}

void Context::stop() {
    std::unique_lock lock(tables_);
    Channel *stopping = channel_;
    lock.unlock();
    if (stopping) channel_stop(stopping);
    if (stopping && has_ring_ == true) nvbit_unset_tool_pthread(receiver_);
}

void Context::finish_launches(bool has_failed) {
    channel_finish_launches(channel(), has_failed);
}

Context::Identity Context::identify(CUfunction function) const {
    return {nvbit_get_func_name(handle_, function, true), nvbit_get_func_addr(handle_, function)};
}

// By name, since NVBit's order is that of a hash of their handles, and opcode ids must be the same in each run.
std::vector<CUfunction> Context::callees(CUfunction kernel) const {
    std::vector<std::pair<std::string, CUfunction>> named;
    for (CUfunction callee : nvbit_get_related_functions(handle_, kernel))
        if (callee != kernel) named.emplace_back(nvbit_get_func_name(handle_, callee, true), callee);
    std::sort(named.begin(), named.end());
    std::vector<CUfunction> sorted;
    for (const auto &[name, callee] : named)
        sorted.push_back(callee);
    return sorted;
}

TracedFunction *Context::instrument(CUfunction function, const void *owner) {
    auto found = functions_.find(function);
    if (found != functions_.end() && found->second.identity == identify(function)) return found->second.value;
    TracedFunction *traced = Code(handle_, function).instrument(channel());
    functions_[function] = {identify(function), owner, traced};
    return traced;
}

Context::Entry<KnownKernel> Context::inspect(CUfunction function) {
    std::string mangled = nvbit_get_func_name(handle_, function, true), name = nvbit_get_func_name(handle_, function);
    bool is_wanted = tracer_wants_kernel(tracer_, mangled.c_str(), name.c_str());
    KernelFacts facts{mangled.c_str(),
                      name.c_str(),
                      0,
                      0,
                      attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
                      attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
    if (tracer_wants_checksum(tracer_, mangled.c_str(), name.c_str()))
        facts.checksum = Code(handle_, function).checksum();
    CUmodule module = nullptr;
    const void *owner = cuFuncGetModule(&module, function) ? static_cast<void *>(function) : module;

    std::vector<TracedFunction *> functions;
    if (is_wanted && has_ring_ == true) {
        functions.push_back(instrument(function, owner));
        for (CUfunction callee : callees(function))
            functions.push_back(instrument(callee, owner));
        has_traced_callee_ |= functions.size() > 1;
    }
    for (TracedFunction *traced : functions)
        if (!traced) throw std::bad_alloc();
    Identity identity = identify(function);
    facts.address = identity.address;
    TracedKernel *kernel = kernel_new(channel(), &facts, functions.data(), functions.size());
    if (!kernel) throw std::bad_alloc();
    std::pair<CUcontext, CUfunction> which{handle_, function};
    auto dump = [](void *opaque, const char *path) {
        auto [context, dumped] = *static_cast<decltype(which) *>(opaque);
        return nvbit_dump_cubin(context, dumped, path);
    };
    if (is_wanted) kernel_dump_cubin(kernel, dump, &which);
    return {identity, owner, {kernel, !functions.empty(), {}}};
}

KnownKernel Context::prepare(CUfunction function, ClusterShape cluster) {
    std::lock_guard lock(inspecting);
    start();
    Identity identity = identify(function);
    std::unique_lock tables(tables_);
    auto found = kernels_.find(function);
    bool is_known = found != kernels_.end() && found->second.identity == identity;
    Entry<KnownKernel> entry = is_known ? found->second : Entry<KnownKernel>{};
    tables.unlock();
    if (!is_known) entry = inspect(function);
    if (entry.value.is_traced) entry.value.cluster = cluster.source ? cluster : required_cluster(function);
    if (entry.value.is_traced) has_traced_kernel = true;
    tables.lock();
    kernels_[function] = entry;
    return entry.value;
}

std::vector<CUfunction> Context::traced_callees(CUfunction kernel) {
    std::lock_guard lock(inspecting);
    std::vector<CUfunction> traced;
    if (!has_traced_callee_) return traced;
    for (CUfunction callee : callees(kernel))
        if (functions_.count(callee)) traced.push_back(callee);
    return traced;
}

void Context::enable_kernel(CUfunction kernel) {
    std::lock_guard lock(inspecting);
    nvbit_enable_instrumented(handle_, kernel, true);
}

void Context::enable_callees(const std::vector<CUfunction> &functions, bool is_enabled) {
    std::lock_guard lock(inspecting);
    for (CUfunction function : functions)
        nvbit_enable_instrumented(handle_, function, is_enabled, false);
}

// A node may have been given as a CUkernel and be launched as a function, so the handle can differ.
KnownKernel Context::recall(CUfunction function, const func_config_t &config) {
    Identity identity = identify(function);
    {
        std::lock_guard lock(tables_);
        auto found = kernels_.find(function);
        if (found != kernels_.end() && found->second.identity == identity) return found->second.value;
        for (const auto &[handle, entry] : kernels_)
            if (entry.identity == identity) return entry.value;
        found = unprepared_.find(function);
        if (found != unprepared_.end() && found->second.identity == identity) return found->second.value;
    }
    std::string name = nvbit_get_func_name(handle_, function);
    if (tracer_instruments(tracer_) && tracer_wants_kernel(tracer_, identity.name.c_str(), name.c_str()))
        tracer_warn(tracer_, "%s is not traced in this graph, since it was not seen being added", name.c_str());
    KernelFacts facts{identity.name.c_str(),     name.c_str(), identity.address, 0, config.num_registers,
                      config.shmem_static_nbytes};
    KnownKernel known{kernel_new(channel(), &facts, nullptr, 0), false, {}};
    if (!known.kernel) throw std::bad_alloc();
    std::lock_guard lock(tables_);
    unprepared_[function] = {identity, nullptr, known};
    return known;
}

void Context::forget(const Handles &handles) {
    auto erase_from = [&](auto &table) {
        for (auto at = table.begin(); at != table.end();)
            at = handles.count(at->first) || handles.count(at->second.owner) ? table.erase(at) : std::next(at);
    };
    std::scoped_lock lock(inspecting, tables_);
    erase_from(functions_);
    erase_from(kernels_);
    erase_from(unprepared_);
}

} // namespace warpsight
