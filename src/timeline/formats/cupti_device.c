#include <inttypes.h>
#include <stdlib.h>

#include "base/cxx_name.h"
#include "timeline/formats/cupti.h"

#define COMMON "start end deviceId streamId correlationId globalPid contextId "
enum { DEVICE = 2, STREAM, CORRELATION, GLOBAL_PID, CONTEXT, OWN };
#define KERNEL_NAMES COMMON "demangledName name mangledName shortName"
#define KERNEL_COLUMNS                                                                                                 \
    KERNEL_NAMES " gridX gridY gridZ blockX blockY blockZ registersPerThread "                                         \
                 "staticSharedMemory dynamicSharedMemory"
enum { LAST_NAME = OWN + 3, GRID, BLOCK = GRID + 3, REGISTERS = BLOCK + 3, STATIC_SHARED, DYNAMIC_SHARED };

typedef enum RowKind { ROW_KERNEL, ROW_COPY, ROW_FILL, ROW_GRAPH, ROW_WAIT } RowKind;

typedef struct DeviceTable {
    const char *name, *columns, *category;
    RowKind kind;
} DeviceTable;

static const DeviceTable TABLES[] = {
    {CUPTI_TABLE("KERNEL"), KERNEL_COLUMNS, "kernel", ROW_KERNEL},
    {CUPTI_TABLE("CONCURRENT_KERNEL"), KERNEL_COLUMNS, "kernel", ROW_KERNEL},
    {CUPTI_TABLE("MEMCPY"), COMMON "bytes copyKind srcKind dstKind", "gpu_memcpy", ROW_COPY},
    {CUPTI_TABLE("MEMCPY2"), COMMON "bytes copyKind srcKind dstKind", "gpu_memcpy", ROW_COPY},
    {CUPTI_TABLE("MEMSET"), COMMON "bytes", "gpu_memset", ROW_FILL},
    {CUPTI_TABLE("GRAPH_TRACE"), COMMON "graphId", "kernel", ROW_GRAPH},
    {CUPTI_TABLE("SYNCHRONIZATION"), COMMON "syncType type eventId", "cuda_sync", ROW_WAIT},
};

static uint32_t kernel_name(Cupti *cupti, const Rows *rows) {
    uint32_t name = NO_NAME;
    for (int column = OWN; column <= LAST_NAME && name == NO_NAME; column++)
        name = cupti_string(cupti, rows, column);
    uint32_t known = map_get(&cupti->demangled, name);
    if (LIKELY(known != NONE)) return known;
    char *demangled = cxx_demangle(builder_text(cupti->builder, name));
    known = demangled         ? cupti_name(cupti, text_of(demangled))
            : name == NO_NAME ? cupti_name(cupti, TEXT("(unnamed kernel)"))
                              : name;
    free(demangled);
    cupti_check(cupti, map_put(&cupti->demangled, name, known));
    return known;
}

// As PyTorch's profiler names a copy, where the row says what memory it is between.
static uint32_t copy_name(Cupti *cupti, const Rows *rows, const char *direction) {
    static const char *const KINDS[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    uint64_t from = (uint64_t)row_integer_or(rows, OWN + 2, -1) - cupti->pageable_kind,
             to = (uint64_t)row_integer_or(rows, OWN + 3, -1) - cupti->pageable_kind;
    cupti->scratch.length = 0;
    buffer_string(&cupti->scratch, direction);
    if (from < COUNT_OF(KINDS) && to < COUNT_OF(KINDS))
        buffer_format(&cupti->scratch, " (%s -> %s)", KINDS[from], KINDS[to]);
    return cupti_name(cupti, buffer_view(&cupti->scratch));
}

static uint32_t row_name(Cupti *cupti, const Rows *rows, RowKind kind) {
    static const char *const COPIES[] = {
        "Memcpy",      "Memcpy HtoD",         "Memcpy DtoH",         "Memcpy HtoA",        "Memcpy AtoH",
        "Memcpy AtoA", "Memcpy AtoD",         "Memcpy DtoA",         "Memcpy DtoD",        "Memcpy HtoH",
        "Memcpy PtoP", "Memcpy unified HtoD", "Memcpy unified DtoH", "Memcpy unified DtoD"};
    static const char *const WAITS[] = {"Sync", "Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"};
    if (kind == ROW_KERNEL) return kernel_name(cupti, rows);
    if (kind == ROW_FILL || kind == ROW_GRAPH)
        return cupti_name(cupti, kind == ROW_FILL ? TEXT("Memset") : TEXT("CUDA graph"));
    uint64_t which = (uint64_t)row_integer_or(rows, OWN + 1, kind == ROW_WAIT ? row_integer_or(rows, OWN, 0) : 0);
    return kind == ROW_COPY ? copy_name(cupti, rows, COPIES[which < COUNT_OF(COPIES) ? which : 0])
                            : cupti_name(cupti, text_of(WAITS[which < COUNT_OF(WAITS) ? which : 0]));
}

// Processes that share a GPU share its row in the summary, but each has streams of its own. Waits get a track apart,
// since they overlap the work that they wait for.
static uint32_t stream_track(Cupti *cupti, uint64_t process, uint32_t gpu, int64_t stream, bool is_wait) {
    uint64_t parts[] = {process, gpu, is_wait ? UINT64_MAX : (uint32_t)stream};
    Symbol *key = symbols_intern(&cupti->streams, (Text){(const char *)parts, sizeof parts});
    if (!key || key->link != NONE) return key ? key->link : NONE;
    Buffer *ids = &cupti->scratch;
    ids->length = 0;
    buffer_format(ids, "GPU %" PRIu32, gpu);
    size_t pid_length = ids->length, tracks = cupti->timeline->tracks.count;
    buffer_format(ids, is_wait ? "waits" : "stream %" PRIu32, (uint32_t)stream);
    for (int attempt = 0; attempt < 2 && !ids->failed && tracks == cupti->timeline->tracks.count; attempt++) {
        key->link =
            builder_track(cupti->builder, (Text){ids->data, pid_length}, text_from(buffer_view(ids), pid_length));
        buffer_format(ids, " of process %" PRIu64, process & 0xffffff);
    }
    return key->link;
}

// Under the PyTorch profiler's keys too, where everything else looks for them.
static void add_geometry(Cupti *cupti, const Rows *rows) {
    for (int first = GRID; first <= BLOCK; first += 3)
        if (row_integer_or(rows, first, 0))
            buffer_format(&cupti->arguments, "\"%s\":[%" PRIu32 ",%" PRIu32 ",%" PRIu32 "],",
                          first == GRID ? "grid" : "block", (uint32_t)row_integer_or(rows, first, 0),
                          (uint32_t)row_integer_or(rows, first + 1, 0), (uint32_t)row_integer_or(rows, first + 2, 0));
    if (row_integer_or(rows, REGISTERS, 0))
        buffer_format(&cupti->arguments, "\"registers per thread\":%" PRIu32 ",\"shared memory\":%" PRIu64 ",",
                      (uint32_t)row_integer_or(rows, REGISTERS, 0),
                      (uint64_t)row_integer_or(rows, STATIC_SHARED, 0) +
                          (uint64_t)row_integer_or(rows, DYNAMIC_SHARED, 0));
}

static void add_grid(Cupti *cupti, const Rows *rows, uint32_t slice) {
    uint64_t grid[3];
    for (int axis = 0; axis < 3; axis++)
        grid[axis] = (uint32_t)row_integer_or(rows, GRID + axis, 0);
    cupti_check(cupti, builder_add_launch(cupti->builder, slice, NO_NAME, grid));
}

// The recording of an event on a stream.
typedef struct Recording {
    uint64_t event, correlation;
    uint32_t stream;
} Recording;

typedef struct Streams {
    ARRAY(Recording) recordings; // by event, and then by call
    Map tracks;                  // by the process's part of a correlation id, and the stream
    Map devices;                 // by process and context
} Streams;

static uint64_t in_process(uint64_t correlation, int64_t id) {
    return key_pair((uint32_t)(correlation >> 32), (uint32_t)id);
}

static int compare_recordings(const void *left, const void *right) {
    const Recording *a = left, *b = right;
    return a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(a->correlation, b->correlation);
}

static void read_recordings(Cupti *cupti, Streams *streams) {
    for (Rows rows = rows_open(cupti->database, CUPTI_TABLE("CUDA_EVENT"), "eventId streamId correlationId globalPid",
                               cupti->error);
         rows_next(&rows);) {
        uint64_t correlation = cupti_correlation(cupti, (uint64_t)row_integer_or(&rows, 3, 0) >> 24, &rows, 2);
        Recording recording = {in_process(correlation, row_integer_or(&rows, 0, -1)), correlation,
                               (uint32_t)row_integer_or(&rows, 1, -1)};
        if (correlation != NO_ID) cupti_check(cupti, ARRAY_ADD(streams->recordings, recording));
    }
    ARRAY_SORT(streams->recordings, compare_recordings);
}

// A stream waits for the event as it was last recorded. Streams that did no work have no track, and do not matter.
static void add_wait(Cupti *cupti, const Streams *streams, const Rows *rows, uint32_t slice, uint64_t correlation) {
    Recording probe = {in_process(correlation, row_integer_or(rows, OWN + 2, -1)), correlation};
    size_t low =
        FIRST_FAILING(at, 0, streams->recordings.count, compare_recordings(&streams->recordings.items[at], &probe) < 0);
    const Recording *last = low ? &streams->recordings.items[low - 1] : NULL;
    if (!last || last->event != probe.event ||
        !text_is(builder_text(cupti->builder, slice_label(cupti->timeline, slice)->name), "Stream Wait Event"))
        return;
    StreamWait wait = {correlation, last->correlation, slice,
                       map_get(&streams->tracks, in_process(correlation, row_integer_or(rows, STREAM, 0))),
                       map_get(&streams->tracks, in_process(correlation, last->stream))};
    if (wait.track != NONE && wait.awaited_track != NONE) cupti_check(cupti, ARRAY_ADD(cupti->timeline->waits, wait));
}

// A wait can have device 0 whatever its context, or no device at all. The work of that context tells.
static uint32_t device_of_row(Cupti *cupti, Streams *streams, const Rows *rows, uint64_t process, bool is_wait) {
    uint32_t id = (uint32_t)row_integer_or(rows, DEVICE, 0) & INT32_MAX,
             context = (uint32_t)row_integer_or(rows, CONTEXT, 0);
    uint64_t key = key_pair((uint32_t)process, context);
    uint32_t known = map_get(&streams->devices, key);
    if (is_wait) return context && known != NONE ? known : id;
    if (known == NONE) cupti_check(cupti, map_put(&streams->devices, key, id) && map_put(&cupti->working, process, 0));
    return id;
}

static void add_row(Cupti *cupti, Streams *streams, const Rows *rows, RowKind kind, uint32_t category) {
    Timeline *timeline = cupti->timeline;
    CuptiSlice slice;
    if (!cupti_read_times(cupti, rows, &slice)) return;
    uint64_t process = (uint64_t)row_integer_or(rows, GLOBAL_PID, 0) >> 24;
    uint32_t id = device_of_row(cupti, streams, rows, process, kind == ROW_WAIT), gpu = cupti_gpu(cupti, process, &id);
    slice.label.kind = kind == ROW_WAIT ? SLICE_DEVICE_NOTE : SLICE_ACTIVITY;
    slice.label.category = category;
    slice.label.name = row_name(cupti, rows, kind);
    slice.correlation = cupti_correlation(cupti, process, rows, CORRELATION);
    slice.label.track = stream_track(cupti, process, gpu, row_integer_or(rows, STREAM, 0), kind == ROW_WAIT);
    cupti_check(cupti, slice.label.track != NONE);
    slice.label.device_id = (int32_t)id;
    slice.label.work = kind == ROW_COPY || kind == ROW_FILL ? WORK_MEMORY : WORK_COMPUTE;
    if (kind == ROW_KERNEL && cupti->builder->needs & NEEDS_ARGUMENTS) add_geometry(cupti, rows);
    uint32_t index = cupti_add_slice(cupti, slice);
    if (index != NONE && kind == ROW_WAIT) add_wait(cupti, streams, rows, index, slice.correlation);
    if (index == NONE || kind == ROW_WAIT) return;
    if (slice.label.work == WORK_MEMORY)
        cupti_check(cupti, builder_add_size(cupti->builder, index, (uint64_t)row_integer_or(rows, OWN, -1)));
    if (kind == ROW_KERNEL && cupti->builder->needs & NEEDS_DETAILS) add_grid(cupti, rows, index);
    if (streams->recordings.count)
        cupti_check(cupti, map_put(&streams->tracks, in_process(slice.correlation, row_integer_or(rows, STREAM, 0)),
                                   slice.label.track));
    uint32_t device = builder_device(cupti->builder, slice_process(timeline, index), (int32_t)id);
    cupti_check(cupti, device != NONE);
    if (device != NONE) cupti_describe_device(cupti, device, gpu);
}

bool cupti_is_device_table(const Database *database, const char *table) {
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (!strcmp(table, database_table_name(database, TABLES[i].name))) return true;
    return !strcmp(table, database_table_name(database, CUPTI_TABLE("CUDA_EVENT")));
}

void cupti_read_device_tables(Cupti *cupti) {
    cupti->has_processes = true;
    for (const DeviceTable *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++)
        if (table->kind != ROW_WAIT && database_has_table(cupti->database, table->name))
            cupti->has_processes &= database_has_column(cupti->database, table->name, "globalPid");
    Streams streams = {0};
    read_recordings(cupti, &streams);
    for (const DeviceTable *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        uint32_t category = cupti_name(cupti, text_of(table->category));
        bool is_brief = table->kind == ROW_KERNEL && !(cupti->builder->needs & (NEEDS_ARGUMENTS | NEEDS_DETAILS));
        for (Rows rows = cupti_open_events(cupti, table->name, is_brief ? KERNEL_NAMES : table->columns);
             rows_next(&rows);)
            add_row(cupti, &streams, &rows, table->kind, category);
    }
    ARRAY_FREE(streams.recordings);
    map_free(&streams.tracks);
    map_free(&streams.devices);
}
