// CUPTI's activity records as spool records. They are read through CUDA 12.0's types, which later ones only extend.
#include "cupti_library.h"
#include "recorder.h"

#define EXTENDS(newer, older, last_used)                                                                               \
    _Static_assert(offsetof(CUpti_Activity##newer, last_used) == offsetof(CUpti_Activity##older, last_used),           \
                   #newer " has moved a field")
#if CUDA_VERSION >= 12080
EXTENDS(Memcpy6, Memcpy5, graphId);
EXTENDS(Memory4, Memory3, deviceId);
EXTENDS(Device5, Device4, isCudaVisible);
#endif
#if CUDA_VERSION >= 12090
EXTENDS(Context3, Context, deviceId);
EXTENDS(Synchronization2, Synchronization, cudaEventId);
EXTENDS(CudaEvent2, CudaEvent, eventId);
#endif
#if CUDA_VERSION >= 13000
EXTENDS(Kernel10, Kernel9, graphId);
#endif
#if CUPTI_API_VERSION >= 130200
EXTENDS(Kernel11, Kernel9, graphId);
EXTENDS(Device6, Device4, isCudaVisible);
#endif

#define WORK_OF(record, kind, number)                                                                                  \
    (SpoolWork) {                                                                                                      \
        {kind, .id = (number), .time = time_of(cupti, (record)->start)}, time_of(cupti, (record)->end),                \
            (record)->deviceId, (record)->contextId, (record)->streamId, (record)->correlationId, (record)->graphId,   \
            (record)->graphNodeId                                                                                      \
    }

// The GPU's times are estimates on the host's clock. None that is further out than this can be right.
enum { CLOCK_TOLERANCE = 1000000000 };

// CUPTI gives 0 if it had no room for a time, or the work had not ended by the last flush.
static int64_t time_of(const CuptiLibrary *cupti, uint64_t time) {
    return time ? (int64_t)(time - (uint64_t)cupti->clock_lead) : 0;
}

// The reader would take a wrong time for one outside the window, and say nothing.
static void write_timed(const void *fields, size_t size, int64_t start, int64_t end) {
    int64_t earliest = MAX(recorder_session()->started - CLOCK_TOLERANCE, 1);
    if (start >= earliest && end >= start && end <= spool_now() + CLOCK_TOLERANCE)
        recorder_write(fields, size, TEXT(""));
    else
        recorder_count_dropped(1);
}

// "cudaLaunchKernel_v7000" is cudaLaunchKernel.
static Text without_version(Text name) {
    Text stem = name;
    while (stem.length && is_digit(stem.data[stem.length - 1]))
        stem.length--;
    return stem.length < name.length && text_ends(stem, "_v") ? (Text){stem.data, stem.length - 2} : name;
}

static void write_api_call(const CuptiLibrary *cupti, const CUpti_ActivityAPI *api) {
    bool is_driver = api->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    const char *name = NULL;
    if (cupti->cuptiGetCallbackName(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, api->cbid,
                                    &name) ||
        !name)
        name = "(unnamed)";
    SpoolApiCall call = {
        {SPOOL_API_CALL, .id = recorder_name(without_version(text_of(name))), .time = time_of(cupti, api->start)},
        time_of(cupti, api->end),
        api->threadId,
        api->correlationId,
        api->returnValue,
        is_driver};
    write_timed(&call, sizeof call, call.head.time, call.end);
}

static void write_kernel(const CuptiLibrary *cupti, const CUpti_ActivityKernel9 *from) {
    SpoolKernel kernel = {WORK_OF(from, SPOOL_KERNEL, recorder_name(text_of(from->name ? from->name : "(unnamed)"))),
                          {(uint32_t)from->gridX, (uint32_t)from->gridY, (uint32_t)from->gridZ},
                          {(uint32_t)from->blockX, (uint32_t)from->blockY, (uint32_t)from->blockZ},
                          from->registersPerThread,
                          (uint32_t)from->staticSharedMemory + (uint32_t)from->dynamicSharedMemory};
    write_timed(&kernel, sizeof kernel, kernel.work.head.time, kernel.work.end);
}

static void write_transfer(SpoolTransfer transfer) {
    write_timed(&transfer, sizeof transfer, transfer.work.head.time, transfer.work.end);
}

static void write_memory(const CuptiLibrary *cupti, const CUpti_ActivityMemory3 *from) {
    bool is_free = from->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    if (!is_free && from->memoryOperationType != CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION) return;
    SpoolMemory memory = {
        {is_free ? SPOOL_FREE : SPOOL_ALLOC, .id = from->deviceId, .time = time_of(cupti, from->timestamp)},
        from->bytes,
        from->address,
        from->memoryKind,
        from->correlationId};
    write_timed(&memory, sizeof memory, memory.head.time, memory.head.time);
}

static void write_device(const CUpti_ActivityDevice4 *from) {
    SpoolDevice device = {{SPOOL_DEVICE, .id = from->id}};
    memcpy(device.uuid, from->uuid.bytes, sizeof device.uuid);
    if (from->isCudaVisible) recorder_describe(&device, sizeof device, text_of(from->name ? from->name : "GPU"));
}

static void write_context(const CUpti_ActivityContext *from) {
    SpoolContext context = {{SPOOL_CONTEXT, .id = from->contextId}, from->deviceId};
    recorder_describe(&context, sizeof context, TEXT(""));
}

static void write_sync(const CuptiLibrary *cupti, const CUpti_ActivitySynchronization *from) {
    SpoolSync sync = {{SPOOL_SYNC, .id = from->type, .time = time_of(cupti, from->start)},
                      time_of(cupti, from->end),
                      from->contextId,
                      from->streamId,
                      from->correlationId,
                      from->cudaEventId};
    write_timed(&sync, sizeof sync, sync.head.time, sync.end);
}

static void write_event(const CUpti_ActivityCudaEvent *from) {
    SpoolSync event = {{SPOOL_EVENT}, 0, from->contextId, from->streamId, from->correlationId, from->eventId};
    recorder_write(&event, sizeof event, TEXT(""));
}

static void write_record(const CuptiLibrary *cupti, const void *record) {
    const CUpti_ActivityMemcpy5 *copy = record;
    const CUpti_ActivityMemcpyPtoP4 *peer = record;
    const CUpti_ActivityMemset4 *set = record;
    switch (((const CUpti_Activity *)record)->kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: write_api_call(cupti, record); break;
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: write_kernel(cupti, record); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        write_transfer(
            (SpoolTransfer){WORK_OF(copy, SPOOL_COPY, copy->copyKind), copy->bytes, copy->srcKind, copy->dstKind});
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        write_transfer(
            (SpoolTransfer){WORK_OF(peer, SPOOL_COPY, peer->copyKind), peer->bytes, peer->srcKind, peer->dstKind});
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        write_transfer((SpoolTransfer){WORK_OF(set, SPOOL_SET, 0), set->bytes, 0, set->memoryKind});
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2: write_memory(cupti, record); break;
    case CUPTI_ACTIVITY_KIND_DEVICE: write_device(record); break;
    case CUPTI_ACTIVITY_KIND_CONTEXT: write_context(record); break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: write_sync(cupti, record); break;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: write_event(record); break;
    default: break;
    }
}

void cupti_write_records(const CuptiLibrary *cupti, uint8_t *buffer, size_t size) {
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    for (CUpti_Activity *record = NULL; size && !(result = cupti->cuptiActivityGetNextRecord(buffer, size, &record));)
        write_record(cupti, record);
    // There is no stepping over an incomplete record, so how many follow it is unknown.
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) recorder_count_dropped(1);
}
