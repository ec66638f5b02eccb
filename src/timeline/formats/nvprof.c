// The database that nvprof writes, whatever its extension.
#include "timeline/formats/nvprof.h"

#include <inttypes.h>

bool nvprof_recognize(const Reading *reading) {
    const Database *database = reading->database;
    return database_has_column(database, "StringTable", "_id_") ||
           database_has_table(database, CUPTI_TABLE("CONCURRENT_KERNEL")) ||
           database_has_table(database, CUPTI_TABLE("MARKER")) ||
           database_has_column(database, CUPTI_TABLE("RUNTIME"), "cbid");
}

// An object id is a blob that starts with the process and the thread.
static uint32_t thread_of_object(Cupti *cupti, const Rows *rows, int column) {
    uint32_t ids[2] = {0, 0};
    Text blob = row_text(rows, column);
    if (blob.length >= sizeof ids) memcpy(ids, blob.data, sizeof ids);
    return cupti_thread(cupti, ids[0], ids[1]);
}

typedef struct MarkerRow {
    Marker marker;
    int64_t id;
} MarkerRow;

static int by_time(const void *left, const void *right) {
    const Marker *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->row, b->row);
}

static void pair_by_id(Cupti *cupti, const MarkerRow *rows, size_t count, Markers *markers) {
    Map starts = {0};
    cupti_check(cupti, ARRAY_RESERVE(*markers, count));
    for (uint32_t i = 0; i < count && cupti->error->status == WS_OK; i++) {
        Marker *marker = &markers->items[markers->count++];
        *marker = rows[i].marker;
        uint32_t start = map_get(&starts, (uint64_t)rows[i].id);
        if (marker->is_start) {
            cupti_check(cupti, map_put(&starts, (uint64_t)rows[i].id, i));
        } else if (start != NONE && markers->items[start].partner == NONE) {
            marker->partner = start;
            markers->items[start].partner = i;
        } else {
            damage_note_at(&cupti->timeline->damage, DAMAGE_SURPLUS_END,
                           (Place){AT_ROW, marker->row, CUPTI_TABLE("MARKER")});
        }
    }
    map_free(&starts);
}

void nvprof_read_markers(Cupti *cupti, Markers *markers) {
    enum { FLAGS = 1, ID, NAME, OBJECT, INSTANT = 1, START = 2, END = 4 };
    ARRAY(MarkerRow) all = {0};
    cupti_read_strings(cupti, "StringTable", "_id_ value");
    for (Rows rows =
             rows_open(cupti->database, CUPTI_TABLE("MARKER"), "timestamp flags id name objectId", cupti->error);
         rows_next(&rows);) {
        int64_t flags = row_integer_or(&rows, FLAGS, 0), time;
        if (!(flags & (INSTANT | START | END))) cupti_skip_row(cupti, &rows);
        if (!(flags & (INSTANT | START | END)) || !cupti_read_time(cupti, &rows, 0, &time)) continue;
        Marker marker = {
            time, rows.place.value, cupti_string(cupti, &rows, NAME), thread_of_object(cupti, &rows, OBJECT),
            NONE, flags & START};
        if (flags & INSTANT)
            cupti_add_mark(cupti, time, marker.name, marker.track);
        else
            cupti_check(cupti, ARRAY_ADD(all, (MarkerRow){marker, row_integer_or(&rows, ID, 0)}));
    }
    ARRAY_SORT(all, by_time);
    pair_by_id(cupti, all.items, all.count, markers);
    ARRAY_FREE(all);
}

static void read_ranges(Cupti *cupti) {
    Markers markers = {0};
    nvprof_read_markers(cupti, &markers);
    for (size_t i = 0; i < markers.count; i++) {
        const Marker *start = &markers.items[i];
        if (!start->is_start) continue;
        bool is_open = start->partner == NONE;
        CuptiSlice slice = {start->time,
                            is_open ? 0 : markers.items[start->partner].time - start->time,
                            NO_ID,
                            i,
                            {.track = start->track}};
        cupti_add_range(cupti, slice, builder_text(cupti->builder, start->name), is_open,
                        (Place){AT_ROW, start->row, CUPTI_TABLE("MARKER")});
    }
    ARRAY_FREE(markers);
}

// The database has only numbers. These are the commonest calls.
static uint32_t call_name(Cupti *cupti, Map *known, bool is_driver, int64_t id) {
    static const char *const RUNTIME[] = {[1] = "cudaDriverGetVersion",
                                          [3] = "cudaGetDeviceCount",
                                          [4] = "cudaGetDeviceProperties",
                                          [8] = "cudaConfigureCall",
                                          [9] = "cudaSetupArgument",
                                          [10] = "cudaGetLastError",
                                          [11] = "cudaPeekAtLastError",
                                          [13] = "cudaLaunch",
                                          [15] = "cudaFuncGetAttributes",
                                          [16] = "cudaSetDevice",
                                          [17] = "cudaGetDevice",
                                          [20] = "cudaMalloc",
                                          [22] = "cudaFree",
                                          [27] = "cudaHostAlloc",
                                          [28] = "cudaHostGetDevicePointer",
                                          [31] = "cudaMemcpy",
                                          [41] = "cudaMemcpyAsync",
                                          [51] = "cudaMemsetAsync",
                                          [131] = "cudaStreamSynchronize",
                                          [135] = "cudaEventRecord",
                                          [138] = "cudaEventQuery",
                                          [147] = "cudaStreamWaitEvent",
                                          [165] = "cudaDeviceSynchronize",
                                          [198] = "cudaStreamCreateWithFlags",
                                          [200] = "cudaDeviceGetAttribute",
                                          [211] = "cudaLaunchKernel"};
    enum { DRIVER_LAUNCH = 307 };
    uint32_t name = map_get(known, (uint64_t)id);
    if (LIKELY(name != NONE)) return name;
    const char *listed = is_driver                          ? (id == DRIVER_LAUNCH ? "cuLaunchKernel" : NULL)
                         : (uint64_t)id < COUNT_OF(RUNTIME) ? RUNTIME[id]
                                                            : NULL;
    cupti->scratch.length = 0;
    buffer_format(&cupti->scratch, "%s call %" PRId64, is_driver ? "driver" : "runtime", id);
    name = cupti_name(cupti, listed ? text_of(listed) : buffer_view(&cupti->scratch));
    cupti_check(cupti, map_put(known, (uint64_t)id, name));
    return name;
}

static void read_calls(Cupti *cupti, bool is_driver) {
    enum { CALL = 2, PROCESS, THREAD, CORRELATION };
    const char *table = is_driver ? CUPTI_TABLE("DRIVER") : CUPTI_TABLE("RUNTIME");
    uint32_t category = is_driver ? cupti_name(cupti, TEXT("cuda_driver")) : cupti->api_category;
    Map names = {0};
    CuptiSlice slice;
    for (Rows rows = cupti_open_events(cupti, table, "start end cbid processId threadId correlationId");
         rows_next(&rows);) {
        if (!cupti_read_times(cupti, &rows, &slice)) continue;
        slice.label.kind = SLICE_API_CALL;
        slice.label.category = category;
        slice.label.name = call_name(cupti, &names, is_driver, row_integer_or(&rows, CALL, 0));
        slice.label.track = cupti_thread(cupti, (uint32_t)row_integer_or(&rows, PROCESS, 0),
                                         (uint32_t)row_integer_or(&rows, THREAD, 0));
        slice.correlation = cupti_correlation(cupti, 0, &rows, CORRELATION);
        cupti_add_slice(cupti, slice);
    }
    map_free(&names);
}

static void read_overhead(Cupti *cupti) {
    uint32_t category = cupti_name(cupti, TEXT("overhead")), name = cupti_name(cupti, TEXT("Profiler overhead"));
    CuptiSlice slice;
    for (Rows rows = cupti_open_events(cupti, CUPTI_TABLE("OVERHEAD"), "start end objectId"); rows_next(&rows);) {
        if (!cupti_read_times(cupti, &rows, &slice)) continue;
        slice.label.kind = SLICE_PROFILER;
        slice.label.name = name;
        slice.label.category = category;
        slice.label.track = thread_of_object(cupti, &rows, 2);
        cupti_add_slice(cupti, slice);
    }
}

// One row for each block's whole life. A time of 0 lies outside the trace.
static void read_memory(Cupti *cupti) {
    enum { END = 1, ADDRESS, BYTES, KIND, PROCESS, DEVICE, ON_DEVICE = 3 };
    for (Rows rows =
             cupti_open_events(cupti, CUPTI_TABLE("MEMORY"), "start end address bytes memoryKind processId deviceId");
         rows_next(&rows);) {
        int64_t address = 0, end = row_integer_or(&rows, END, 0), device = row_integer_or(&rows, DEVICE, 0);
        int64_t kind = MAX(row_integer_or(&rows, KIND, ON_DEVICE), 0) - 1;
        Allocation event = {.bytes = MAX(row_integer_or(&rows, BYTES, -1), -1)};
        if (!cupti_read_time(cupti, &rows, 0, &event.time)) continue;
        event.address_kind = row_integer(&rows, ADDRESS, &address) ? ADDRESS_NUMBER : ADDRESS_NONE;
        event.address = (uint64_t)address;
        event.track = cupti_thread(cupti, (uint32_t)row_integer_or(&rows, PROCESS, 0), 0);
        event.action = event.time ? MEMORY_ALLOC : MEMORY_HELD;
        if (!event.time) event.time = NO_TIME;
        cupti_add_allocation(cupti, event, device, kind);
        event.action = MEMORY_FREE;
        if (end && cupti_read_time(cupti, &rows, END, &event.time)) cupti_add_allocation(cupti, event, device, kind);
    }
}

bool nvprof_load(const Reading *reading, Builder *builder, ws_error *error) {
    Cupti cupti = cupti_begin(reading->database, builder, error);
    builder->timeline.facts.producer = cupti_name(&cupti, TEXT("nvprof"));
    read_ranges(&cupti);
    cupti_read_gpus(&cupti, CUPTI_TABLE("DEVICE"));
    cupti.pageable_kind = 1;
    cupti_read_device_tables(&cupti);
    cupti.has_processes = false;
    read_calls(&cupti, false);
    read_calls(&cupti, true);
    read_overhead(&cupti);
    read_memory(&cupti);
    return cupti_end(&cupti);
}
