// A tiny CUDA program with known counts. The driver compiles its kernel, so it needs no toolkit.
#include "cli/console.h"
#include "cli/doctor/cuda_driver.h"
#include "cli/doctor/doctor.h"

#define KERNEL_NAME "warpsight_add_one"

enum { THREADS = SAMPLE_BLOCKS * SAMPLE_BLOCK_THREADS };

// words[blockIdx.x * blockDim.x + threadIdx.x] += 1
static const char PTX[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry " KERNEL_NAME "(.param .u64 words) {\n"
                          "  .reg .b32 block, width, thread, value;\n"
                          "  .reg .b64 base, at;\n"
                          "  ld.param.u64 base, [words];\n"
                          "  cvta.to.global.u64 base, base;\n"
                          "  mov.u32 block, %ctaid.x;\n"
                          "  mov.u32 width, %ntid.x;\n"
                          "  mov.u32 thread, %tid.x;\n"
                          "  mad.lo.u32 thread, block, width, thread;\n"
                          "  mad.wide.u32 at, thread, 4, base;\n"
                          "  ld.global.u32 value, [at];\n"
                          "  add.u32 value, value, 1;\n"
                          "  st.global.u32 [at], value;\n"
                          "  ret;\n"
                          "}\n";

static bool load_kernel(const CudaDriver *driver, void **kernel) {
    int device;
    void *context, *module;
    return DRIVER_CALL(driver, cuInit, 0) && DRIVER_CALL(driver, cuDeviceGet, &device, 0) &&
           DRIVER_CALL(driver, cuDevicePrimaryCtxRetain, &context, device) &&
           DRIVER_CALL(driver, cuCtxSetCurrent, context) && DRIVER_CALL(driver, cuModuleLoadData, &module, PTX) &&
           DRIVER_CALL(driver, cuModuleGetFunction, kernel, module, KERNEL_NAME);
}

static bool compute(const CudaDriver *driver, void *kernel, uint32_t words[static THREADS]) {
    size_t bytes = THREADS * sizeof *words;
    DeviceAddress on_device;
    bool ok = DRIVER_CALL(driver, cuMemAlloc_v2, &on_device, bytes) &&
              DRIVER_CALL(driver, cuMemcpyHtoD_v2, on_device, words, bytes);
    for (int launch = 0; ok && launch < SAMPLE_LAUNCHES; launch++)
        ok = DRIVER_CALL(driver, cuLaunchKernel, kernel, SAMPLE_BLOCKS, 1, 1, SAMPLE_BLOCK_THREADS, 1, 1, 0, NULL,
                         (void *[]){&on_device}, NULL);
    return ok && driver_check(driver, "cuCtxSynchronize", driver->cuCtxSynchronize()) &&
           DRIVER_CALL(driver, cuMemcpyDtoH_v2, words, on_device, bytes) &&
           DRIVER_CALL(driver, cuMemFree_v2, on_device);
}

int child_run_sample(void) {
    CudaDriver driver;
    void *kernel;
    uint32_t words[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        words[i] = i;
    if (!driver_load(&driver) || !load_kernel(&driver, &kernel) || !compute(&driver, kernel, words)) return EXIT_FAILED;
    for (uint32_t i = 0; i < THREADS; i++) {
        if (words[i] == i + SAMPLE_LAUNCHES) continue;
        console_say("", "the kernel gave %u for word %u, not %u", words[i], i, i + SAMPLE_LAUNCHES);
        return EXIT_FAILED;
    }
    return EXIT_RAN;
}
