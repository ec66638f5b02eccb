// What is kept for one CUDA context: its ring, and the kernels that have been seen in it.
#pragma once

#include <optional>
#include <unordered_map>

#include "capture.h"
#include "driver.h"
#include "probe_switch.h"
#include "unloading.h"

namespace warpsight {

struct KnownKernel {
    TracedKernel *kernel = nullptr;
    Functions code;         // if it is traced: itself, and then all that it may call
    Functions stale;        // those of its functions that NVBit takes for unloaded ones
    ClusterShape cluster{}; // that of its last launch, since a graph does not tell a node's

    bool is_traced() const {
        return !code.empty();
    }
};

class Context {
  public:
    Context(Tracer *tracer, CUcontext context) : handle(context), probes(context), tracer_(tracer) {
    }
    // Allocates the ring, once. Not while the context is being made.
    void start();
    void stop();
    // Instruments the kernel if it is new and wanted. `cluster` is what its launch asks for, if anything.
    KnownKernel prepare(CUfunction function, ClusterShape cluster);
    // For a graph's node, which it is too late to instrument. It makes no call to the driver.
    KnownKernel recall(CUfunction function, const func_config_t &config);
    // What an untraced kernel shares with traced ones. Their probes must be off while it runs.
    Functions traced_callees(CUfunction kernel);
    // They are being unloaded. The driver may give their handles to other code, but NVBit keeps the old instructions
    // and probes under them, so they are never traced again.
    void retire(Handles handles);
    void finish_launches(bool has_failed);

    const CUcontext handle;
    // Held from a traced launch until its files are whole. NVBit keeps one launch value for each function.
    std::mutex launching;
    ProbeSwitch probes;
    std::atomic<bool> has_traced_kernel{false}, has_traced_node{false};

  private:
    template <class Value> struct Entry {
        CUmodule module; // null if it is not known
        Value value;
    };

    Channel *channel();
    bool allocate_ring();
    Functions callees(CUfunction kernel) const;
    TracedFunction *instrument(CUfunction function, CUmodule module);
    TracedKernel *describe(CUfunction function, const FunctionNames &names, KernelFacts facts,
                           const std::vector<TracedFunction *> &functions);
    KnownKernel pass_over(CUfunction function, Functions stale);
    KnownKernel inspect(CUfunction function, CUmodule module);

    Tracer *tracer_;
    std::optional<bool> has_ring_;
    bool has_traced_callee_ = false;
    pthread_t receiver_{};
    std::unordered_map<CUfunction, Entry<TracedFunction *>> functions_;
    std::unordered_set<CUfunction> retired_;

    std::mutex tables_; // guards the rest, and is never held during a call to the driver
    Channel *channel_ = nullptr;
    std::unordered_map<CUfunction, Entry<KnownKernel>> kernels_, unprepared_;
};

} // namespace warpsight
