// A stand-in for NVBit and the CUDA driver, for tests alone. It ends the process with "BREACH" when the adapter does
// what NVBit forbids. It shows that the adapter keeps the written rules, not that it works on a GPU.
#pragma once

#include <map>
#include <set>

#include "machine.h"
#include "nvbit.h"

enum class Phase { INIT, CONTEXT_INIT, PROGRAM, NODE_LAUNCH, TERM };

struct Function {
    size_t index;
    std::vector<Instr *> instrs;
    unsigned probed_in = 0; // this and the other "_in" number a call to the driver
    CUmodule module = nullptr;
    bool is_enabled = false;
    bool is_stale = false; // it was unloaded, and its handle now names other code; NVBit does not notice
    unsigned enabled_in = 0, value_in = 0;
    uint64_t value = 0;
    func_config_t config{};
};

struct StandIn {
    Phase phase = Phase::INIT;
    unsigned call = 0; // counts the program's calls to the driver
    std::map<size_t, Function> functions;
    CUstream capturing = nullptr, running = nullptr;
    std::vector<CUcontext> pushed;
    bool has_faulted = false, refuses_memory = false;
    bool gives_kernels = false;     // the program names its functions by CUkernels of LIBRARY
    bool is_busy_elsewhere = false; // a kernel runs on another stream, until the whole context is waited for
    bool is_code_in_flight = false; // NVBit is still sending exchanged code, likewise
    uintptr_t newest_module = 0xd0; // holds each function that is new
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    std::vector<std::pair<bool, uint64_t>> queued; // kernels, as machine_run takes them
    std::set<uint64_t> tool_threads;
};

extern StandIn stand_in;
inline const CUcontext CONTEXT = reinterpret_cast<CUcontext>(0xc0);
inline const CUlibrary LIBRARY = reinterpret_cast<CUlibrary>(0xe0);
inline const CUstream STREAM = reinterpret_cast<CUstream>(0x50), OTHER_STREAM = reinterpret_cast<CUstream>(0x58);
inline constexpr uint64_t NODE_HANDLE = 0x77;

// A function's CUkernel is its handle with the lowest bit set.
inline bool is_kernel(const void *handle) {
    return uintptr_t(handle) & 1;
}

inline CUfunction resolved(const void *handle) {
    return reinterpret_cast<CUfunction>(uintptr_t(handle) & ~uintptr_t(1));
}

inline Function &function_of(CUfunction handle) {
    machine_require(!is_kernel(handle), "a CUkernel in place of a function");
    return *reinterpret_cast<Function *>(handle);
}

CUfunction handle_of(size_t index);
// Checks the arguments of the probe that was inserted last, and gives it to the machine.
void finish_probe();
// Runs what has been launched.
void run_queued();
