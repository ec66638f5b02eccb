// The driver's calls that the adapter follows, each with those of its parameters that are read.
#pragma once

#define __CUDA_API_VERSION_INTERNAL // as NVBit does, so that each version of a function has its own name
#include <cuda.h>

// clang-format off
#define SHAPED CUfunction f; unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes; CUstream hStream
#define PER_THREAD_TOO(X, name, ...) X(name, __VA_ARGS__) X(name##_ptsz, __VA_ARGS__)
#define TWO_NODES(X, name) X(name, const CUDA_KERNEL_NODE_PARAMS_v1 *nodeParams) X(name##_v2, const CUDA_KERNEL_NODE_PARAMS_v2 *nodeParams)
#define DRIVER_CALLS(X) \
    PER_THREAD_TOO(X, cuLaunchKernel, SHAPED) \
    PER_THREAD_TOO(X, cuLaunchCooperativeKernel, SHAPED) \
    PER_THREAD_TOO(X, cuLaunchKernelEx, const CUlaunchConfig *config; CUfunction f) \
    PER_THREAD_TOO(X, cuGraphLaunch, CUgraphExec hGraph; CUstream hStream) \
    PER_THREAD_TOO(X, cuStreamBeginCapture, CUstream hStream) \
    PER_THREAD_TOO(X, cuStreamBeginCapture_v2, CUstream hStream) \
    PER_THREAD_TOO(X, cuStreamBeginCaptureToGraph, CUstream hStream) \
    PER_THREAD_TOO(X, cuStreamEndCapture, CUstream hStream) \
    X(cuLaunch, CUfunction f) \
    X(cuLaunchGrid, CUfunction f; int grid_width, grid_height) \
    X(cuLaunchGridAsync, CUfunction f; int grid_width, grid_height; CUstream hStream) \
    X(cuLaunchCooperativeKernelMultiDevice, unsigned numDevices) \
    TWO_NODES(X, cuGraphAddKernelNode) \
    TWO_NODES(X, cuGraphKernelNodeSetParams) \
    TWO_NODES(X, cuGraphExecKernelNodeSetParams) \
    X(cuGraphAddNode, CUgraphNodeParams *nodeParams) \
    X(cuGraphAddNode_v2, CUgraphNodeParams *nodeParams) \
    X(cuGraphNodeSetParams, CUgraphNodeParams *nodeParams) \
    X(cuGraphExecNodeSetParams, CUgraphNodeParams *nodeParams) \
    X(cuLibraryGetKernel, CUkernel *pKernel; CUlibrary library; const char *name) \
    X(cuLibraryEnumerateKernels, CUkernel *kernels; unsigned numKernels; CUlibrary lib) \
    X(cuLibraryGetModule, CUmodule *pMod; CUlibrary library) \
    X(cuKernelGetFunction, CUfunction *pFunc; CUkernel kernel) \
    X(cuLibraryUnload, CUlibrary library) \
    X(cuModuleUnload, CUmodule hmod)

#define AS_ID(name, ...) API_CUDA_##name,
#define AS_PARAMETERS(name, ...) struct name##_params { __VA_ARGS__; };
enum nvbit_api_cuda_t { DRIVER_CALLS(AS_ID) };
DRIVER_CALLS(AS_PARAMETERS)
// clang-format on
