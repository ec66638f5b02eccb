// Stands in for the driver, as far as `doctor` calls it. Its one kernel runs on the host. FAULT chooses what goes
// wrong, and ON_TRACE is a command that writes what the tracer would.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has_context;

static int has_fault(const char *name) {
    return getenv("FAULT") && !strcmp(getenv("FAULT"), name);
}

static void call_in(const char *variable, const char *name) {
    void *library = getenv(variable) ? dlopen(getenv(variable), RTLD_LAZY) : NULL;
    void (*function)(void) = library ? dlsym(library, name) : NULL;
    if (function) function();
}

int cuInit(unsigned flags) {
    if (has_fault("hang")) pause();
    call_in("CUDA_INJECTION64_PATH", "InitializeInjection");
    return has_fault("no_device") ? 100 : 0;
}

int cuModuleLoadData(void **module, const char *ptx) {
    FILE *file = fopen("sample.ptx", "w");
    return !has_context || !file || fputs(ptx, file) < 0 || fclose(file);
}

int cuLaunchKernel(void *kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **parameters, void **extra) {
    uint32_t *words = *(uint32_t **)parameters[0];
    int is_spoilt = has_fault("probes") && getenv("CUTRACER_INSTRUMENT");
    for (unsigned i = 0; i < blocks * threads; i++)
        words[i] += !is_spoilt;
    return 0;
}

int cuCtxSynchronize(void) {
    call_in("WARPSIGHT_CUPTI", "made_up_work");
    return getenv("CUTRACER_INSTRUMENT") && getenv("ON_TRACE") && system(getenv("ON_TRACE"));
}

// clang-format off
int cuDriverGetVersion(int *version) { return *version = 13020, 0; }
int cuGetErrorName(int status, const char **name) { return *name = "CUDA_ERROR_NO_DEVICE", status != 100; }
int cuDeviceGetCount(int *count) { return *count = 3, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Made-up %c", "AAB"[device]) < 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { return *value = which == 75 ? 9 : which != 76, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &has_context, 0; }
int cuCtxSetCurrent(void *context) { return has_context = context == &has_context, 0; }
int cuModuleGetFunction(void **kernel, void *module, const char *name) { return 0; }
int cuMemAlloc_v2(void **memory, size_t bytes) { return !(*memory = malloc(bytes)); }
int cuMemFree_v2(void *memory) { return free(memory), 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return !memcpy(to, from, bytes); }
// clang-format on
