#include "driver.h"

#include <cxxabi.h>
#include <memory>

#pragma weak cuFuncGetName // drivers have it from CUDA 12.3 on

namespace warpsight {

// nvbit.h gives the plain names to the driver's oldest functions, so the newer are named in full.
Visit::Visit(CUcontext context) : status(cuCtxPushCurrent_v2(context)) {
    is_relaxed_ = cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_SUCCESS;
}

Visit::~Visit() {
    if (is_relaxed_) cuThreadExchangeStreamCaptureMode(&mode_);
    if (CUcontext popped; status == CUDA_SUCCESS) cuCtxPopCurrent_v2(&popped);
}

bool runs_now(CUstream stream) {
    CUstreamCaptureStatus status;
    return cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult wait_for_stream(CUcontext context, CUstream stream) {
    Visit visit(context);
    return cuStreamSynchronize(stream);
}

void wait_for_context(CUcontext context) {
    Visit visit(context);
    cuCtxSynchronize();
}

CUfunction resolve_function(CUcontext context, CUfunction given) {
    if (CUmodule module; cuFuncGetModule(&module, given) != CUDA_ERROR_INVALID_HANDLE) return given;
    Visit visit(context); // the kernel may be loaded only now
    CUfunction function = nullptr;
    return cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(given)) == CUDA_SUCCESS ? function : nullptr;
}

uint32_t function_attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    return cuFuncGetAttribute(&value, which, function) == CUDA_SUCCESS ? uint32_t(value) : 0;
}

FunctionNames names_from_driver(CUfunction function) {
    const char *name = nullptr;
    if (!cuFuncGetName || cuFuncGetName(&name, function) != CUDA_SUCCESS) return {};
    std::unique_ptr<char, void (*)(void *)> plain(nullptr, free);
    if (name[0] == '_' && name[1] == 'Z') plain.reset(abi::__cxa_demangle(name, nullptr, nullptr, nullptr));
    return {name, plain ? plain.get() : name};
}

} // namespace warpsight
