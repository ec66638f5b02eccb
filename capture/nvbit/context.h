// What is kept for one CUDA context: its ring, and the kernels that have been seen in it.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "api.h"
#include "capture.h"
#include "unloading.h"

namespace warpsight {

struct KnownKernel {
    TracedKernel *kernel;
    bool is_traced;
    ClusterShape cluster; // that of its last launch, since a graph does not tell a node's
};

// While it lives, this thread's calls to the driver cannot spoil a stream capture that is under way.
class RelaxedCapture {
  public:
    RelaxedCapture() {
        is_exchanged_ = cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_SUCCESS;
    }
    ~RelaxedCapture() {
        if (is_exchanged_) cuThreadExchangeStreamCaptureMode(&mode_);
    }

  private:
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool is_exchanged_;
};

class Context {
  public:
    Context(Tracer *tracer, CUcontext handle) : tracer_(tracer), handle_(handle) {
    }
    // Allocates the ring, once. Not while the context is being made.
    void start();
    void stop();
    // Instruments the kernel if it is new and wanted. `cluster` is what its launch asks for, if anything.
    KnownKernel prepare(CUfunction function, ClusterShape cluster);
    // For a graph's node, which it is too late to instrument. It makes no call to the driver.
    KnownKernel recall(CUfunction function, const func_config_t &config);
    // What an untraced kernel shares with traced ones. Their probes must be off while it runs.
    std::vector<CUfunction> traced_callees(CUfunction kernel);
    // These exchange code on the device, so the caller holds `launching`.
    void enable_kernel(CUfunction kernel);
    void enable_callees(const std::vector<CUfunction> &functions, bool is_enabled);
    // They are being unloaded, and may be used again for other code.
    void forget(const Handles &handles);
    void finish_launches(bool has_failed);

    // Held from a traced launch until its files are whole. NVBit keeps one launch value for each function.
    std::mutex launching;
    std::atomic<bool> has_traced_kernel{false}, has_traced_node{false};

  private:
    struct Identity {
        std::string name;
        uint64_t address;
        bool operator==(const Identity &other) const {
            return address == other.address && name == other.name;
        }
    };
    template <class Value> struct Entry {
        Identity identity;
        const void *owner; // its module; for a CUkernel, which has none, that handle
        Value value;
    };

    Identity identify(CUfunction function) const;
    Channel *channel();
    bool allocate_ring();
    std::vector<CUfunction> callees(CUfunction kernel) const;
    TracedFunction *instrument(CUfunction function, const void *owner);
    Entry<KnownKernel> inspect(CUfunction function);

    Tracer *tracer_;
    CUcontext handle_;
    std::optional<bool> has_ring_;
    bool has_traced_callee_ = false;
    pthread_t receiver_{};
    std::unordered_map<CUfunction, Entry<TracedFunction *>> functions_;

    std::mutex tables_; // guards the rest, and is never held during a call to the driver
    Channel *channel_ = nullptr;
    std::unordered_map<CUfunction, Entry<KnownKernel>> kernels_, unprepared_;
};

} // namespace warpsight
