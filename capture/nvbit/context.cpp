#include "context.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "code.h"

namespace warpsight {

// From 1.8.1 on, NVBit knows a tool's thread by the hash of its std::thread::id.
static void mark_tool_thread(pthread_t thread, bool is_ours) {
#ifdef NVBIT_HAS_THREAD_KEYS
    (is_ours ? nvbit_set_tool_thread : nvbit_unset_tool_thread)(std::hash<std::thread::id>{}(std::thread::id(thread)));
#else
    (is_ours ? nvbit_set_tool_pthread : nvbit_unset_tool_pthread)(thread);
#endif
}

static ClusterShape required_cluster(CUfunction function) {
    uint32_t width = function_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    if (!width) return {};
    return {CLUSTER_OF_FUNCTION,
            {width, function_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
             function_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)}};
}

Channel *Context::channel() {
    uint32_t family = nvbit_get_sm_family(handle);
    std::lock_guard lock(tables_);
    if (!channel_ && !(channel_ = channel_new(tracer_, uintptr_t(handle), family))) throw std::bad_alloc();
    return channel_;
}

// The context frees the memory when it ends.
bool Context::allocate_ring() {
    Visit visit(handle);
    Ring ring{0, 0, tracer_ring_capacity(tracer_), 0};
    void *memory = nullptr;
    CUdeviceptr mapped = 0, on_device = 0;
    CUstream stream = nullptr; // of its own, since the null stream would join a capture
    CUresult status = visit.status;
    if (!status) status = cuMemHostAlloc(&memory, ring.capacity + RING_OVERHEAD, CU_MEMHOSTALLOC_DEVICEMAP);
    if (!status) status = cuMemHostGetDevicePointer_v2(&mapped, memory, 0);
    ring.host_memory = mapped;
    if (!status) status = cuMemAlloc_v2(&on_device, sizeof ring);
    if (!status) status = cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (!status) status = cuMemcpyHtoDAsync_v2(on_device, &ring, sizeof ring, stream);
    if (!status) status = cuStreamSynchronize(stream);
    if (stream) cuStreamDestroy_v2(stream);
    if (!status) memset(memory, 0, ring.capacity + RING_OVERHEAD);
    if (!status && channel_start(channel(), memory, on_device, &receiver_)) {
        mark_tool_thread(receiver_, true);
        return true;
    }
    const char *reason = "no thread could be started";
    if (status && cuGetErrorString(status, &reason)) reason = "an unknown error";
    tracer_warn(tracer_, "context %p has no ring, so its kernels are not traced: %s", static_cast<void *>(handle),
                reason);
    return false;
}

void Context::start() {
    std::lock_guard lock(using_nvbit);
    if (has_ring_) return;
    has_ring_ = false;
    has_ring_ = tracer_instruments(tracer_) && allocate_ring();
}

void Context::stop() {
    std::unique_lock lock(tables_);
    Channel *stopping = channel_;
    lock.unlock();
    if (stopping) channel_stop(stopping);
    if (stopping && has_ring_ == true) mark_tool_thread(receiver_, false);
}

void Context::finish_launches(bool has_failed) {
    channel_finish_launches(channel(), has_failed);
}

// By name, since NVBit's order is that of a hash of their handles, and opcode ids must be the same in each run.
Functions Context::callees(CUfunction kernel) const {
    std::vector<std::pair<std::string, CUfunction>> named;
    for (CUfunction callee : nvbit_get_related_functions(handle, kernel))
        if (callee != kernel) named.emplace_back(nvbit_get_func_name(handle, callee, true), callee);
    std::sort(named.begin(), named.end());
    Functions sorted;
    for (const auto &[name, callee] : named)
        sorted.push_back(callee);
    return sorted;
}

TracedFunction *Context::instrument(CUfunction function, CUmodule module) {
    auto found = functions_.find(function);
    if (found == functions_.end())
        found = functions_.insert({function, {module, Code(handle, function).instrument(channel())}}).first;
    if (!found->second.value) throw std::bad_alloc();
    return found->second.value;
}

TracedKernel *Context::describe(CUfunction function, const FunctionNames &names, KernelFacts facts,
                                const std::vector<TracedFunction *> &functions) {
    facts.mangled_name = names.mangled.c_str();
    facts.name = names.plain.c_str();
    facts.registers = function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    facts.static_shared_bytes = function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    TracedKernel *kernel = kernel_new(channel(), &facts, functions.data(), functions.size());
    if (!kernel) throw std::bad_alloc();
    return kernel;
}

KnownKernel Context::pass_over(CUfunction function, Functions stale) {
    FunctionNames names = names_from_driver(function);
    bool is_wanted = names.mangled.empty() || tracer_wants_kernel(tracer_, names.mangled.c_str(), names.plain.c_str());
    if (names.mangled.empty()) names = {"unknown", "unknown"};
    if (is_wanted && tracer_instruments(tracer_))
        tracer_warn(tracer_, "%s is not traced: it reuses the handle of unloaded code, which NVBit would run instead",
                    names.plain.c_str());
    return {describe(function, names, {}, {}), {}, std::move(stale)};
}

KnownKernel Context::inspect(CUfunction function, CUmodule module) {
    Functions code{function}, stale;
    if (!retired_.empty() && !retired_.count(function))
        for (CUfunction callee : callees(function))
            if (retired_.count(callee)) stale.push_back(callee);
    if (retired_.count(function)) {
        stale = callees(function); // those of the unloaded kernel
        stale.push_back(function);
    }
    if (!stale.empty()) return pass_over(function, stale);

    FunctionNames names{nvbit_get_func_name(handle, function, true), nvbit_get_func_name(handle, function)};
    KernelFacts facts{};
    if (tracer_wants_checksum(tracer_, names.mangled.c_str(), names.plain.c_str()))
        facts.checksum = Code(handle, function).checksum();
    bool is_wanted = tracer_wants_code(tracer_, names.mangled.c_str(), names.plain.c_str(), facts.checksum);
    std::vector<TracedFunction *> functions;
    if (is_wanted && has_ring_ == true) {
        for (CUfunction callee : callees(function))
            code.push_back(callee);
        for (CUfunction each : code)
            functions.push_back(instrument(each, module));
        has_traced_callee_ |= code.size() > 1;
    }
    facts.address = nvbit_get_func_addr(handle, function);
    TracedKernel *kernel = describe(function, names, facts, functions);
    std::pair<CUcontext, CUfunction> which{handle, function};
    auto dump = [](void *opaque, const char *path) {
        auto [context, dumped] = *static_cast<decltype(which) *>(opaque);
        return nvbit_dump_cubin(context, dumped, path);
    };
    if (is_wanted) kernel_dump_cubin(kernel, dump, &which);
    return {kernel, functions.empty() ? Functions{} : code};
}

KnownKernel Context::prepare(CUfunction function, ClusterShape cluster) {
    std::lock_guard lock(using_nvbit);
    start();
    std::unique_lock tables(tables_);
    auto found = kernels_.find(function);
    Entry<KnownKernel> entry = found != kernels_.end() ? found->second : Entry<KnownKernel>{};
    tables.unlock();
    if (!entry.value.kernel) {
        if (cuFuncGetModule(&entry.module, function) != CUDA_SUCCESS) entry.module = nullptr;
        entry.value = inspect(function, entry.module);
    }
    if (entry.value.is_traced()) {
        entry.value.cluster = cluster.source ? cluster : required_cluster(function);
        has_traced_kernel = true;
    }
    tables.lock();
    kernels_[function] = entry;
    return entry.value;
}

Functions Context::traced_callees(CUfunction kernel) {
    std::lock_guard lock(using_nvbit);
    Functions traced;
    if (!has_traced_callee_ || retired_.count(kernel)) return traced;
    for (CUfunction callee : callees(kernel))
        if (functions_.count(callee)) traced.push_back(callee);
    return traced;
}

KnownKernel Context::recall(CUfunction function, const func_config_t &config) {
    {
        std::lock_guard lock(tables_);
        for (const auto *table : {&kernels_, &unprepared_})
            if (auto found = table->find(function); found != table->end()) return found->second.value;
    }
    FunctionNames names{nvbit_get_func_name(handle, function, true), nvbit_get_func_name(handle, function)};
    if (tracer_instruments(tracer_) && tracer_wants_kernel(tracer_, names.mangled.c_str(), names.plain.c_str()))
        tracer_warn(tracer_, "%s is not traced in this graph, since it was not seen being added", names.plain.c_str());
    KernelFacts facts{names.mangled.c_str(), names.plain.c_str(),       nvbit_get_func_addr(handle, function), 0,
                      config.num_registers,  config.shmem_static_nbytes};
    KnownKernel known{kernel_new(channel(), &facts, nullptr, 0)};
    if (!known.kernel) throw std::bad_alloc();
    std::lock_guard lock(tables_);
    unprepared_[function] = {nullptr, known};
    return known;
}

void Context::retire(Handles handles) {
    auto retire_from = [&](auto &table) {
        for (auto at = table.begin(); at != table.end();) {
            bool is_gone = handles.count(at->first) || handles.count(at->second.module);
            if (is_gone) probes.forget(*retired_.insert(at->first).first);
            at = is_gone ? table.erase(at) : std::next(at);
        }
    };
    std::scoped_lock lock(using_nvbit, tables_);
    // A library's module goes with it, whether or not the program ever asked for that.
    for (const auto &[function, entry] : kernels_)
        if (entry.module && handles.count(function)) handles.insert(entry.module);
    retire_from(functions_);
    retire_from(kernels_);
    retire_from(unprepared_);
}

} // namespace warpsight
