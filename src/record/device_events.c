// CUDA calls, device work and memory.
#include <inttypes.h>
#include <stdio.h>

#include "record/events.h"

// Linux gives no process or thread an id this high.
enum { FIRST_GPU_PID = 10000000, MEMORY_TRACK = 10000000, MOST_GPUS = 4096 };
enum { MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_ARRAY, MEMORY_MANAGED };

static const char *const DIRECTIONS[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                         "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
static const char *const MEMORY_TITLES[] = {"Unknown", "Pageable", "Pinned",        "Device",
                                            "Array",   "Managed",  "Device Static", "Managed Static"};
static const char *const MEMORY_KINDS[] = {"unknown", "pageable", "pinned",        "device",
                                           "array",   "managed",  "device static", "managed static"};
#define WORD_FOR(list, index) (list)[(index) < COUNT_OF(list) ? (index) : 0]

static Gpu *gpu_numbered(const SpoolEvents *events, uint32_t number) {
    for (size_t i = 0; i < events->gpus.count; i++)
        if (events->gpus.items[i].number == number) return &events->gpus.items[i];
    return NULL;
}

// Each process numbers its devices in its own way. The first to name a GPU settles its number, and NVML comes first.
void device_define(SpoolEvents *events, const SpoolItem *item) {
    uint32_t index = 0;
    while (index < events->gpus.count && memcmp(events->gpus.items[index].uuid, item->device.uuid, 16) != 0)
        index++;
    if (index >= MOST_GPUS) return;
    if (index == events->gpus.count) {
        Gpu gpu = {.number = item->head.id % MOST_GPUS, .name = events_keep_quoted(events, &events->texts, item->text)};
        memcpy(gpu.uuid, item->device.uuid, sizeof gpu.uuid);
        while (gpu_numbered(events, gpu.number))
            gpu.number++;
        events->out->failed |= !ARRAY_ADD(events->gpus, gpu);
    }
    if (index < events->gpus.count) events->out->failed |= !map_put(&events->process.gpu_index, item->head.id, index);
}

static uint32_t use_gpu(SpoolEvents *events, uint32_t device) {
    uint32_t index = map_get(&events->process.gpu_index, device);
    Gpu *gpu = index == NONE ? gpu_numbered(events, device % MOST_GPUS) : &events->gpus.items[index];
    if (!gpu && ARRAY_ADD(events->gpus, (Gpu){.number = device % MOST_GPUS, .name = TEXT("\"GPU\"")}))
        gpu = &events->gpus.items[events->gpus.count - 1];
    events->out->failed |= !gpu;
    if (!gpu) return 0;
    if (!gpu->is_used) {
        char name[32];
        snprintf(name, sizeof name, "Device %u", gpu->number);
        event_name_track(events, "\"process_name\"", (EventTrack){FIRST_GPU_PID + gpu->number}, text_of(name));
    }
    gpu->is_used = true;
    return gpu->number;
}

// Each process counts its own ids.
static uint64_t correlation_of(SpoolEvents *events, uint32_t id) {
    if (!events->process.correlation_base) events->process.correlation_base = key_pair(events->cuda_processes++, 1);
    return events->process.correlation_base - 1 + id;
}

// Viewers draw these as arrows from a launch to its work.
static void write_flow(SpoolEvents *events, char phase, EventTrack track, int64_t time, uint64_t id) {
    event_begin(events, phase, "ac2g", TEXT("\"ac2g\""), track, time);
    buffer_format(events->out, ",\"id\":%" PRIu64 "%s}", id, phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static void write_api_call(SpoolEvents *events, const SpoolApiCall *call) {
    Text name = events_definition(events, call->head.id).name;
    EventTrack track = {events->process.pid, call->thread};
    uint64_t correlation = correlation_of(events, call->correlation);
    event_begin_slice(events, SOURCE_CUDA, call->is_driver ? "cuda_driver" : "cuda_runtime", name, track,
                      call->head.time, call->end);
    buffer_format(events->out, ",\"args\":{\"correlation\":%" PRIu64 ",\"result\":%u}}", correlation, call->result);
    if (text_find(name, "Launch") || text_find(name, "Memcpy") || text_find(name, "Memset"))
        write_flow(events, 's', track, call->head.time, correlation);
}

static EventTrack stream_track(SpoolEvents *events, uint32_t gpu, uint32_t stream) {
    EventTrack track = {FIRST_GPU_PID + gpu, map_get(&events->process.stream_tracks, key_pair(gpu, stream))};
    if (track.tid != NONE) return track;
    track.tid = FIRST_GPU_PID + 2 * MOST_GPUS + events->stream_tracks++;
    events->out->failed |= !map_put(&events->process.stream_tracks, key_pair(gpu, stream), track.tid);
    char name[64];
    snprintf(name, sizeof name, "stream %u of process %u", stream, events->process.pid);
    event_name_track(events, "\"thread_name\"", track, text_of(name));
    return track;
}

static Text work_name(const SpoolEvents *events, const SpoolItem *item, char *room, size_t size) {
    if (item->head.kind == SPOOL_KERNEL) return events_definition(events, item->head.id).name;
    const char *to = WORD_FOR(MEMORY_TITLES, item->transfer.to_kind);
    if (item->head.kind == SPOOL_SET)
        snprintf(room, size, "\"Memset (%s)\"", to);
    else
        snprintf(room, size, "\"Memcpy %s (%s -> %s)\"", WORD_FOR(DIRECTIONS, item->head.id),
                 WORD_FOR(MEMORY_TITLES, item->transfer.from_kind), to);
    return text_of(room);
}

static void write_work(SpoolEvents *events, const SpoolItem *item) {
    const SpoolWork *work = &item->work;
    const SpoolKernel *kernel = &item->kernel;
    Buffer *out = events->out;
    char name[80];
    uint32_t gpu = use_gpu(events, work->device);
    uint64_t correlation = correlation_of(events, work->correlation);
    EventTrack track = stream_track(events, gpu, work->stream);
    const char *category = work->head.kind == SPOOL_KERNEL ? "kernel"
                           : work->head.kind == SPOOL_COPY ? "gpu_memcpy"
                                                           : "gpu_memset";
    event_begin_slice(events, SOURCE_CUDA, category, work_name(events, item, name, sizeof name), track, work->head.time,
                      work->end);
    buffer_format(out, ",\"args\":{\"device\":%u,\"context\":%u,\"stream\":%u,\"correlation\":%" PRIu64, gpu,
                  work->context, work->stream, correlation);
    if (work->graph)
        buffer_format(out, ",\"graph id\":%" PRIu64 ",\"graph node id\":%" PRIu64, work->graph, work->graph_node);
    if (work->head.kind == SPOOL_KERNEL)
        buffer_format(out,
                      ",\"registers per thread\":%u,\"shared memory\":%u,\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u]}}",
                      kernel->registers, kernel->shared_bytes, kernel->grid[0], kernel->grid[1], kernel->grid[2],
                      kernel->block[0], kernel->block[1], kernel->block[2]);
    else
        buffer_format(out, ",\"bytes\":%" PRIu64 "}}", item->transfer.bytes);
    write_flow(events, 'f', track, work->head.time, correlation);
}

static void write_memory_used(SpoolEvents *events, const SpoolMemory *sample) {
    uint32_t gpu = use_gpu(events, sample->head.id);
    events_count(events, SOURCE_NVML);
    event_begin(events, 'C', "memory", TEXT("\"GPU memory used\""), (EventTrack){FIRST_GPU_PID + gpu},
                sample->head.time);
    buffer_format(events->out, ",\"args\":{\"device %u\":%" PRIu64 "}}", gpu, sample->bytes);
}

bool device_add(SpoolEvents *events, const SpoolItem *item) {
    uint8_t kind = item->head.kind;
    bool has_end = kind < SPOOL_ALLOC;
    if (kind < SPOOL_API_CALL || kind > SPOOL_MEMORY_USED) return false;
    if (has_end && (item->work.end < item->head.time || item->work.end > SPOOL_LATEST_TIME)) return false;
    if (events_window_end(events, item->head.time) == NO_WINDOW) return true;
    if (kind == SPOOL_API_CALL)
        write_api_call(events, &item->call);
    else if (has_end)
        write_work(events, item);
    else if (kind == SPOOL_MEMORY_USED)
        write_memory_used(events, &item->memory);
    else
        events->out->failed |= !ARRAY_ADD(events->process.allocations, item->memory);
    return true;
}

// `alloc` and `free` mean device memory. Other kinds are pools of their own, which PyTorch's event can express.
static void write_allocation(SpoolEvents *events, const SpoolMemory *memory) {
    bool is_free = memory->head.kind == SPOOL_FREE;
    bool is_on_host = memory->memory_kind == MEMORY_PAGEABLE || memory->memory_kind == MEMORY_PINNED;
    uint32_t gpu = is_on_host ? 0 : use_gpu(events, memory->head.id);
    Text name = memory->memory_kind != MEMORY_DEVICE ? TEXT("\"[memory]\"")
                : is_free                            ? TEXT("\"free\"")
                                                     : TEXT("\"alloc\"");
    events_count(events, SOURCE_CUDA);
    event_begin(events, 'i', "memory", name, (EventTrack){events->process.pid, MEMORY_TRACK}, memory->head.time);
    buffer_format(events->out, ",\"s\":\"t\",\"args\":{\"correlation\":%" PRIu64,
                  correlation_of(events, memory->correlation));
    if (memory->memory_kind == MEMORY_DEVICE) {
        buffer_format(events->out, ",\"device\":%u,\"addr\":\"0x%" PRIx64 "\",\"bytes\":%" PRIu64 "}}", gpu,
                      memory->address, memory->bytes);
        return;
    }
    // A program's static variables are never freed.
    bool is_whole_life = is_on_host || memory->memory_kind == MEMORY_MANAGED;
    buffer_format(events->out,
                  ",\"Device Type\":%d,\"Device Id\":%u,\"Addr\":%" PRIu64 ",\"Bytes\":%s%" PRIu64
                  ",\"Kind\":\"%s\",\"Whole life\":%s}}",
                  !is_on_host, gpu, memory->address, is_free ? "-" : "", memory->bytes,
                  WORD_FOR(MEMORY_KINDS, memory->memory_kind), is_whole_life ? "true" : "false");
}

static int compare_allocations(const void *left, const void *right) {
    const SpoolMemory *a = left, *b = right;
    return a->head.time != b->head.time ? COMPARE(a->head.time, b->head.time) : COMPARE(a->correlation, b->correlation);
}

// CUPTI's buffers come in any order, and allocations must be in order on their track.
void device_end_process(SpoolEvents *events) {
    SpoolProcess *process = &events->process;
    ARRAY_SORT(process->allocations, compare_allocations);
    if (process->allocations.count)
        event_name_track(events, "\"thread_name\"", (EventTrack){process->pid, MEMORY_TRACK}, TEXT("CUDA memory"));
    for (size_t i = 0; i < process->allocations.count; i++)
        write_allocation(events, &process->allocations.items[i]);
}

void device_write_properties(SpoolEvents *events) {
    buffer_char(events->out, '[');
    for (size_t i = 0; i < events->gpus.count; i++)
        buffer_format(events->out, "%s{\"id\":%u,\"name\":%.*s}", i ? "," : "", events->gpus.items[i].number,
                      TEXT_ARGS(events->gpus.items[i].name));
    buffer_char(events->out, ']');
}
