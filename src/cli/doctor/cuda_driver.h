// The few functions of CUDA's driver that the doctor calls. They are declared here so that it builds without a toolkit.
#pragma once

#include "base/common.h"

typedef unsigned long long DeviceAddress;

#define DRIVER_FUNCTIONS(X)                                                                                            \
    X(cuDriverGetVersion, int *)                                                                                       \
    X(cuGetErrorName, int, const char **)                                                                              \
    X(cuInit, unsigned)                                                                                                \
    X(cuDeviceGetCount, int *)                                                                                         \
    X(cuDeviceGet, int *, int)                                                                                         \
    X(cuDeviceGetName, char *, int, int)                                                                               \
    X(cuDeviceGetAttribute, int *, int, int)                                                                           \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                                          \
    X(cuCtxSetCurrent, void *)                                                                                         \
    X(cuCtxSynchronize, void)                                                                                          \
    X(cuModuleLoadData, void **, const void *)                                                                         \
    X(cuModuleGetFunction, void **, void *, const char *)                                                              \
    X(cuMemAlloc_v2, DeviceAddress *, size_t)                                                                          \
    X(cuMemFree_v2, DeviceAddress)                                                                                     \
    X(cuMemcpyHtoD_v2, DeviceAddress, const void *, size_t)                                                            \
    X(cuMemcpyDtoH_v2, void *, DeviceAddress, size_t)                                                                  \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,   \
      void **)

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 }; // of a device's compute capability

typedef struct CudaDriver {
#define MEMBER(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
} CudaDriver;

// Both say why on standard error if they give false.
bool driver_load(CudaDriver *driver) MUST_CHECK;
bool driver_check(const CudaDriver *driver, const char *call, int status);

#define DRIVER_CALL(driver, name, ...) driver_check(driver, #name, (driver)->name(__VA_ARGS__))
