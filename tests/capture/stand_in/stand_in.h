// A stand-in for NVBit and the CUDA driver, for tests alone. It ends the process with "BREACH" when the adapter does
// what NVBit forbids. It shows that the adapter keeps the written rules, not that it works on a GPU.
#pragma once

#include <map>

#include "machine.h"
#include "nvbit.h"

enum class Phase { INIT, CONTEXT_INIT, PROGRAM, NODE_LAUNCH, TERM };

struct Function {
    size_t index;
    std::vector<Instr *> instrs;
    unsigned probed_in = 0; // this and the other "_in" number a call to the driver
    bool is_enabled = false;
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
    bool gives_kernels = false; // the handles are CUkernels of LIBRARY
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    std::vector<std::pair<bool, uint64_t>> queued; // kernels, as machine_run takes them
    int tool_threads = 0;
};

extern StandIn stand_in;
inline const CUcontext CONTEXT = reinterpret_cast<CUcontext>(0xc0);
inline const CUmodule MODULE = reinterpret_cast<CUmodule>(0xd0);
inline const CUlibrary LIBRARY = reinterpret_cast<CUlibrary>(0xe0);
inline const CUstream STREAM = reinterpret_cast<CUstream>(0x50);
inline constexpr uint64_t NODE_HANDLE = 0x77;

inline Function &function_of(CUfunction handle) {
    return *reinterpret_cast<Function *>(handle);
}

CUfunction handle_of(size_t index);
// Checks the arguments of the probe that was inserted last, and gives it to the machine.
void finish_probe();
// Runs what has been launched.
void run_queued();
