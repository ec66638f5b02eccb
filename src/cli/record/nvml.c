// Each GPU's used memory, as nvidia-smi shows it. The driver's library is loaded if it is there, so building needs
// nothing; its few functions are declared here.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/record/recording.h"

enum { MOST_DEVICES = 256, TEXT_BYTES = 96 };

// nvmlMemory_v2_t. Unlike the first version, it does not count what the driver reserves as used.
typedef struct NvmlMemory {
    unsigned version;
    unsigned long long total, reserved, free, used;
} NvmlMemory;

struct Nvml {
    int (*shut_down)(void);
    int (*get_memory)(void *device, NvmlMemory *memory);
    unsigned count;
    void *devices[MOST_DEVICES];
    bool has_sample, has_failure;
};

// The text is "GPU-" and 32 hexadecimal digits, in groups.
static void parse_uuid(const char *text, uint8_t uuid[static 16]) {
    for (size_t digits = 0; *text && digits < 32; text++)
        if (hex_digit(*text) >= 0) {
            uuid[digits / 2] = (uint8_t)(uuid[digits / 2] << 4 | hex_digit(*text));
            digits++;
        }
}

// Gives the reason if it cannot.
static const char *list_devices(Nvml *nvml, void *library, Recording *recording) {
    int (*initialize)(void) = dlsym(library, "nvmlInit_v2");
    int (*shut_down)(void) = dlsym(library, "nvmlShutdown");
    const char *(*explain)(int) = dlsym(library, "nvmlErrorString");
    int (*get_count)(unsigned *) = dlsym(library, "nvmlDeviceGetCount_v2");
    int (*get_handle)(unsigned, void **) = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    int (*get_uuid)(void *, char *, unsigned) = dlsym(library, "nvmlDeviceGetUUID");
    int (*get_name)(void *, char *, unsigned) = dlsym(library, "nvmlDeviceGetName");
    nvml->get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
    if (!initialize || !shut_down || !explain || !get_count || !get_handle || !get_uuid || !get_name ||
        !nvml->get_memory)
        return "the NVIDIA driver is too old";
    int failure = initialize();
    if (!failure) nvml->shut_down = shut_down;
    if (failure || (failure = get_count(&nvml->count))) return explain(failure);
    nvml->count = MIN(nvml->count, MOST_DEVICES);
    for (unsigned i = 0; i < nvml->count; i++) {
        char uuid[TEXT_BYTES] = "", name[TEXT_BYTES] = "GPU";
        SpoolDevice device = {{SPOOL_DEVICE, .id = i}};
        if (get_handle(i, &nvml->devices[i]) || get_uuid(nvml->devices[i], uuid, sizeof uuid)) {
            nvml->devices[i] = NULL;
            continue;
        }
        get_name(nvml->devices[i], name, sizeof name);
        parse_uuid(uuid, device.uuid);
        spool_write(&recording->file, &recording->descriptions, &device, sizeof device, text_of(name));
    }
    return nvml->count ? NULL : "the driver sees no GPU";
}

Nvml *nvml_open(Recording *recording) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    Nvml *nvml = library ? calloc(1, sizeof *nvml) : NULL;
    const char *reason = !library ? "there is no NVIDIA driver"
                         : nvml   ? list_devices(nvml, library, recording)
                                  : "out of memory";
    if (!reason) return nvml;
    recording_note_status(recording, SOURCE_NVML, reason);
    nvml_close(nvml);
    return NULL;
}

void nvml_sample(Nvml *nvml, Recording *recording) {
    for (unsigned i = 0; i < nvml->count; i++) {
        NvmlMemory memory = {sizeof memory | 2 << 24};
        bool ok = nvml->devices[i] && !nvml->get_memory(nvml->devices[i], &memory);
        bool *is_noted = ok ? &nvml->has_sample : &nvml->has_failure;
        if (!*is_noted) recording_note_status(recording, SOURCE_NVML, ok ? "" : "a GPU does not tell its memory use");
        *is_noted = true;
        SpoolMemory sample = {{SPOOL_MEMORY_USED, .id = i, .time = spool_now()}, memory.used};
        if (ok) spool_write(&recording->file, &recording->samples, &sample, sizeof sample, TEXT(""));
    }
}

void nvml_close(Nvml *nvml) {
    if (nvml && nvml->shut_down) nvml->shut_down();
    free(nvml);
}
