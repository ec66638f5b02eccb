// The driver's functions that the adapter calls. Each raises NVBit's events, as the real ones do.
#include <cstring>

#include "stand_in.h"

StandIn stand_in;

static std::vector<void *> &allocations = *new std::vector<void *>;

static CUresult enter() {
    machine_require(stand_in.phase == Phase::PROGRAM, "a call to the driver where none is allowed");
    // A launch, so that an adapter without a guard would be found out.
    cuLaunchKernel_params nonsense{reinterpret_cast<CUfunction>(1)};
    CUresult status = CUDA_SUCCESS;
    for (int is_exit : {0, 1})
        nvbit_at_cuda_event(CONTEXT, is_exit, API_CUDA_cuLaunchKernel, "cuLaunchKernel", &nonsense, &status);
    return stand_in.has_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

static CUresult enter_unsafe_for_capture() {
    machine_require(!stand_in.capturing || stand_in.mode == CU_STREAM_CAPTURE_MODE_RELAXED,
                    "a call that spoils a capture");
    return enter();
}

// Kernels run only when they are waited for, so an adapter that waits for the wrong stream loses their records.
void run_queued() {
    for (auto [is_instrumented, value] : stand_in.queued)
        stand_in.has_faulted |= !machine_run(is_instrumented, value);
    stand_in.queued.clear();
}

CUresult cuStreamSynchronize(CUstream stream) {
    machine_require(!stand_in.capturing || (stream && stream != stand_in.capturing), "a wait during a capture");
    if (stream == stand_in.running) run_queued();
    printf("waited\n");
    return enter_unsafe_for_capture();
}

CUresult cuCtxSynchronize() {
    machine_require(!stand_in.capturing, "a wait for the context, which spoils its captures in any mode");
    run_queued();
    stand_in.is_busy_elsewhere = stand_in.is_code_in_flight = false;
    printf("waited for all\n");
    return enter();
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    *status = stream && stream == stand_in.capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return enter();
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    std::swap(*mode, stand_in.mode);
    enter();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    stand_in.pushed.push_back(context);
    enter();
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    *context = stand_in.pushed.at(stand_in.pushed.size() - 1);
    stand_in.pushed.pop_back();
    return enter();
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    machine_require(stand_in.pushed == std::vector{CONTEXT}, "memory in whichever context is current");
    machine_require(flags & CU_MEMHOSTALLOC_DEVICEMAP, "host memory that is not mapped");
    if (stand_in.refuses_memory) return CUDA_ERROR_OUT_OF_MEMORY;
    *memory = allocations.emplace_back(memset(malloc(bytes), 0xa7, bytes));
    return enter_unsafe_for_capture();
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *mapped, void *memory, unsigned) {
    *mapped = uintptr_t(memory);
    return enter();
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes) {
    *memory = uintptr_t(allocations.emplace_back(malloc(bytes)));
    return enter_unsafe_for_capture();
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    machine_require(stream && stream != STREAM, "a copy on one of the program's streams");
    memcpy(reinterpret_cast<void *>(to), from, bytes);
    return enter();
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    machine_require(flags == CU_STREAM_NON_BLOCKING, "a stream that waits for the null stream");
    *stream = reinterpret_cast<CUstream>(0x60);
    return enter();
}

CUresult cuStreamDestroy_v2(CUstream) {
    return enter();
}

CUresult cuGetErrorString(CUresult, const char **text) {
    *text = "out of memory";
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
    *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 40 : which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? 128 : 0;
    return is_kernel(function) ? CUDA_ERROR_INVALID_HANDLE : enter();
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
    if (is_kernel(function)) return CUDA_ERROR_INVALID_HANDLE;
    *module = function_of(function).module;
    return enter();
}

CUresult cuFuncGetName(const char **name, CUfunction handle) {
    const Function &function = function_of(handle);
    *name = function.is_stale ? "_Z5newerv" : machine_function(function.index)->code.mangled_name;
    return enter();
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    machine_require(stand_in.pushed == std::vector{CONTEXT}, "a kernel's function in whichever context is current");
    *function = resolved(kernel);
    return is_kernel(kernel) ? enter_unsafe_for_capture() : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary) {
    *count = 1;
    return enter();
}
