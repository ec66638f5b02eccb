// The blocks that PyTorch's allocators give out. They report to no one but PyTorch's own profiler, so their calls are
// led through here. The host's allocator would report only under a lock that a fork can leave held; its sizes are kept
// here instead.
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "linker.h"
#include "torch.h"

#define ALLOCATE "_ZN3c109alloc_cpuEm"
#define FREE "_ZN3c108free_cpuEPv"
#define REPORT "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

// c10::Device.
typedef struct TorchDevice {
    int8_t type, index;
} TorchDevice;

typedef struct Block {
    uintptr_t address;
    size_t bytes;
} Block;

static void *(*allocate_plainly)(size_t bytes);
static void (*free_plainly)(void *address);
static void (*report_plainly)(void *address, int64_t bytes, size_t allocated, size_t reserved, TorchDevice device);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *blocks; // a tree of those on the host
static uint64_t host_bytes;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static int compare_blocks(const void *left, const void *right) {
    return COMPARE(((const Block *)left)->address, ((const Block *)right)->address);
}

// Called with the lock, which it gives up before it writes.
static void unlock_and_write(uintptr_t address, int64_t bytes) {
    SpoolBlock record = {{SPOOL_BLOCK, .time = recorder_now()}, bytes, address, host_bytes += (uint64_t)bytes};
    unlock();
    if (torch_is_on()) recorder_write(&record, sizeof record, TEXT(""));
}

static void forget(const void *address) {
    lock();
    Block **found = tfind(&(Block){(uintptr_t)address}, &blocks, compare_blocks), *block = found ? *found : NULL;
    if (!block) {
        unlock();
        return;
    }
    tdelete(block, &blocks, compare_blocks);
    unlock_and_write(block->address, -(int64_t)block->bytes);
    free(block);
}

static void *on_allocate(size_t bytes) {
    void *address = allocate_plainly(bytes);
    Block *block = address ? malloc(sizeof *block) : NULL;
    if (!block) return address;
    forget(address); // another library may have freed it unseen
    *block = (Block){(uintptr_t)address, bytes};
    lock();
    if (tsearch(block, &blocks, compare_blocks)) {
        unlock_and_write((uintptr_t)address, (int64_t)bytes);
    } else {
        unlock();
        free(block);
    }
    return address;
}

static void on_free(void *address) {
    forget(address);
    free_plainly(address);
}

static void on_report(void *address, int64_t bytes, size_t allocated, size_t reserved, TorchDevice device) {
    if (device.type && torch_is_on()) {
        SpoolBlock record = {{SPOOL_BLOCK, .id = (uint8_t)device.type, .time = recorder_now()},
                             bytes,
                             (uintptr_t)address,
                             allocated,
                             reserved,
                             (uint8_t)device.index};
        recorder_write(&record, sizeof record, TEXT(""));
    }
    report_plainly(address, bytes, allocated, reserved, device);
}

void torch_memory_watch(void) {
    void *core = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!core) return;
    allocate_plainly = dlsym(core, ALLOCATE);
    free_plainly = dlsym(core, FREE);
    report_plainly = dlsym(core, REPORT);
    if (allocate_plainly && free_plainly && !pthread_atfork(lock, unlock, unlock) &&
        linker_redirect(core, FREE, (AnyFunction *)on_free))
        linker_redirect(core, ALLOCATE, (AnyFunction *)on_allocate);
    if (report_plainly)
        linker_redirect(dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD), REPORT, (AnyFunction *)on_report);
}
