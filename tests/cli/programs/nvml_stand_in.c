// Two made-up GPUs, behind the real header. The second is the one that the stand-in for CUPTI calls device 0.
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>

static char devices[2];

static int index_of(nvmlDevice_t device) {
    return (int)((char *)device - devices);
}

nvmlReturn_t nvmlInit_v2(void) {
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void) {
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) {
    return "made-up error";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    *count = sizeof devices;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    *device = (nvmlDevice_t)&devices[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *text, unsigned size) {
    snprintf(text, size, "GPU-1a000000-0000-0000-0000-00000000000%d", index_of(device));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *text, unsigned size) {
    snprintf(text, size, "Made-up GPU %d", index_of(device));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    const char *context = getenv("CONTEXT_MIB");
    memory->used = ((index_of(device) ? 104ULL : 7ULL) + (context ? strtoull(context, NULL, 10) : 0)) << 20;
    return NVML_SUCCESS;
}
