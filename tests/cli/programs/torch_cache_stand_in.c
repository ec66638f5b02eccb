// Stands in for libc10_cuda.so. Its allocator reports as the real one does, to the real libc10.so where that is loaded.
#include <stddef.h>
#include <stdint.h>

typedef struct Device {
    int8_t type, index;
} Device;

void report(void *address, int64_t bytes, size_t allocated, size_t reserved,
            Device device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE") __attribute__((weak));
void made_up_tensor(void);

void made_up_tensor(void) {
    report((void *)0x7f1000000000, 4096, 4096, 100 << 20, (Device){1, 0});
    report((void *)0x7f1000000000, -4096, 0, 100 << 20, (Device){1, 0});
}
