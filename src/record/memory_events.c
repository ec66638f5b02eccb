// CUDA's allocations, the blocks of PyTorch's allocators, and NVML's samples.
#include <inttypes.h>
#include <stdio.h>

#include "record/events.h"

enum { MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_ARRAY, MEMORY_MANAGED };

static const char *const MEMORY_KINDS[] = {"unknown", "pageable", "pinned",        "device",
                                           "array",   "managed",  "device static", "managed static"};

static void add_memory_used(SpoolEvents *events, const SpoolMemory *sample) {
    uint32_t gpu = device_use(events, sample->head.id);
    char series[32];
    snprintf(series, sizeof series, "device %u", gpu);
    events_count(events, SOURCE_NVML);
    Counter counter = {events_time(events, sample->head.time), (double)sample->bytes, events_record(events)};
    counter.label = events_point_label(events, events_name(events, TEXT("GPU memory used")), "memory",
                                       (EventTrack){FIRST_GPU_PID + gpu});
    counter.series = events_name(events, text_of(series));
    events->failed |=
        !ARRAY_ADD(events->builder->timeline.counters, counter) ||
        (sample->bytes < TIME_LIMIT && !builder_add_gpu_use(events->builder, gpu, (int64_t)sample->bytes));
}

static void add_to_pool(SpoolEvents *events, Allocation allocation, Pool pool) {
    Builder *builder = events->builder;
    if (events->failed) return;
    pool.process = builder_process_of(builder, allocation.track);
    allocation.pool = builder_pool(builder, pool);
    events_give_arguments(events, TEXTS_OF_ALLOCATIONS, builder->timeline.allocations.count);
    events->failed |= allocation.pool == NONE || !ARRAY_ADD(builder->timeline.allocations, allocation);
}

static void add_block(SpoolEvents *events, const HostThread *thread, const SpoolBlock *block) {
    bool is_on_host = !block->head.id;
    Pool pool = {.kind = events_name(events, TEXT("tensor")),
                 .device = is_on_host ? -1 : (int32_t)device_use(events, block->device),
                 .is_window = true};
    Allocation allocation = {events_time(events, block->head.time),
                             block->bytes < 0 ? -block->bytes : block->bytes,
                             (int64_t)block->allocated,
                             is_on_host ? -1 : (int64_t)block->reserved,
                             block->address,
                             events_record(events),
                             .track = events_track(events, (EventTrack){events->process.pid, thread->id}),
                             .action = block->bytes < 0 ? MEMORY_FREE
                                       : block->bytes   ? MEMORY_ALLOC
                                                        : MEMORY_RESERVE,
                             .address_kind = ADDRESS_NUMBER};
    add_to_pool(events, allocation, pool);
}

bool memory_add(SpoolEvents *events, const HostThread *thread, const SpoolItem *item) {
    uint8_t kind = item->head.kind;
    if ((kind < SPOOL_ALLOC || kind > SPOOL_MEMORY_USED) && kind != SPOOL_BLOCK) return false;
    if (kind == SPOOL_BLOCK &&
        (item->block.bytes == INT64_MIN || (item->block.allocated | item->block.reserved) > INT64_MAX))
        return false;
    if (events_window_end(events, item->head.time) == NO_WINDOW) return true;
    if (kind == SPOOL_BLOCK)
        add_block(events, thread, &item->block);
    else if (kind == SPOOL_MEMORY_USED)
        add_memory_used(events, &item->memory);
    else
        events->failed |= !ARRAY_ADD(events->process.allocations, item->memory);
    return true;
}

// Device memory is written as `alloc` and `free`, which apr's lint reads too.
static void add_allocation(SpoolEvents *events, const SpoolMemory *memory) {
    bool is_free = memory->head.kind == SPOOL_FREE, is_plain = memory->memory_kind == MEMORY_DEVICE;
    bool is_on_host = memory->memory_kind == MEMORY_PAGEABLE || memory->memory_kind == MEMORY_PINNED;
    // A program's static variables are never freed.
    Pool pool = {
        .device = is_on_host ? -1 : (int32_t)device_use(events, memory->head.id),
        .kind = events_name(
            events, text_of(MEMORY_KINDS[memory->memory_kind < COUNT_OF(MEMORY_KINDS) ? memory->memory_kind : 0])),
        .is_window = !is_on_host && !is_plain && memory->memory_kind != MEMORY_MANAGED,
        .is_cache = events->process.has_cache && (is_plain || memory->memory_kind == MEMORY_PINNED)};
    events_count(events, SOURCE_CUDA);
    Allocation allocation = {events_time(events, memory->head.time),
                             memory->bytes > INT64_MAX ? -1 : (int64_t)memory->bytes,
                             -1,
                             -1,
                             memory->address,
                             events_record(events),
                             .track = events_track(events, (EventTrack){events->process.pid, MEMORY_TRACK}),
                             .action = !memory->bytes && !is_plain ? MEMORY_RESERVE
                                       : is_free                   ? MEMORY_FREE
                                                                   : MEMORY_ALLOC,
                             .address_kind = ADDRESS_NUMBER};
    buffer_format(&events->arguments, "\"correlation\":%" PRIu64 ",", device_correlation(events, memory->correlation));
    if (is_plain) {
        allocation.name = events_name(events, is_free ? TEXT("free") : TEXT("alloc"));
        buffer_format(&events->arguments, "\"device\":%d,\"addr\":\"0x%" PRIx64 "\",\"bytes\":%" PRIu64 ",",
                      pool.device, memory->address, memory->bytes);
    }
    if (pool.is_cache) buffer_string(&events->arguments, "\"cache\":true,");
    add_to_pool(events, allocation, pool);
}

static int compare_allocations(const void *left, const void *right) {
    const SpoolMemory *a = left, *b = right;
    return a->head.time != b->head.time ? COMPARE(a->head.time, b->head.time) : COMPARE(a->correlation, b->correlation);
}

// CUPTI's buffers come in any order, and allocations must be in order on their track.
void memory_end_process(SpoolEvents *events) {
    SpoolProcess *process = &events->process;
    ARRAY_SORT(process->allocations, compare_allocations);
    if (process->allocations.count)
        events_name_thread(events, (EventTrack){process->pid, MEMORY_TRACK}, TEXT("CUDA memory"));
    for (size_t i = 0; i < process->allocations.count; i++)
        add_allocation(events, &process->allocations.items[i]);
    ARRAY_FREE(process->allocations);
}
