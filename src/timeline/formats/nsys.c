// The SQLite export of Nsight Systems.
#include "timeline/formats/cupti.h"

bool nsys_recognize(const Reading *reading) {
    const Database *database = reading->database;
    static const char *const TABLES[] = {"StringIds", "META_DATA_EXPORT", "EXPORT_META_DATA", "NVTX_EVENTS",
                                         "CUDA_GPU_MEMORY_USAGE_EVENTS"};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (database_has_table(database, TABLES[i])) return true;
    return (database_has_table(database, CUPTI_TABLE("KERNEL")) ||
            database_has_table(database, CUPTI_TABLE("RUNTIME")) ||
            database_has_table(database, CUPTI_TABLE("MEMCPY"))) &&
           !nvprof_recognize(reading);
}

static Rows open_rows(Cupti *cupti, const char *table, const char *columns) {
    return rows_open(cupti->database, table, columns, cupti->error);
}

// A global id has the thread in its low 24 bits, and the process above them.
static uint32_t thread_in(Cupti *cupti, const Rows *rows, int column) {
    uint64_t id = (uint64_t)row_integer_or(rows, column, 0);
    return cupti_thread(cupti, id >> 24, id & 0xffffff);
}

static void name_thread(Cupti *cupti, uint32_t track, uint32_t name) {
    if (track != NONE) cupti->timeline->tracks.items[track].name = name;
}

static void read_target(Cupti *cupti) {
    int64_t pid, device, gpu;
    for (Rows rows = open_rows(cupti, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs"); rows_next(&rows);)
        row_integer(&rows, 0, &cupti->timeline->facts.epoch);
    cupti_read_gpus(cupti, "TARGET_INFO_GPU");
    for (Rows rows = open_rows(cupti, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId"); rows_next(&rows);)
        if (row_integer(&rows, 0, &pid) && row_integer(&rows, 1, &device) && row_integer(&rows, 2, &gpu))
            cupti_check(cupti,
                        map_put(&cupti->gpus, key_pair((uint32_t)pid, (uint32_t)device), (uint32_t)gpu & INT32_MAX));
    for (Rows rows = open_rows(cupti, "ThreadNames", "globalTid nameId"); rows_next(&rows);)
        name_thread(cupti, thread_in(cupti, &rows, 0), cupti_string(cupti, &rows, 1));
}

// "cudaLaunchKernel_v7000" has the version in which the call last changed. "_v2" is part of a name.
static uint32_t without_version(Cupti *cupti, Map *known, uint32_t name) {
    uint32_t plain = map_get(known, name);
    if (LIKELY(plain != NONE)) return plain;
    Text text = builder_text(cupti->builder, name), stem = text;
    while (stem.length && is_digit(stem.data[stem.length - 1]))
        stem.length--;
    plain = text.length - stem.length >= 4 && text_ends(stem, "_v")
                ? cupti_name(cupti, (Text){stem.data, stem.length - 2})
                : name;
    cupti_check(cupti, map_put(known, name, plain));
    return plain;
}

static void read_calls(Cupti *cupti, const char *table, SliceKind kind, uint32_t category) {
    enum { THREAD = 2, NAME, CORRELATION, CLASS, DRIVER_CALL = 1, REPEATED_CALL = 67 };
    uint32_t driver = cupti_name(cupti, TEXT("cuda_driver"));
    Map plain_names = {0};
    CuptiSlice slice;
    for (Rows rows = cupti_open_events(cupti, table, "start end globalTid nameId correlationId eventClass");
         rows_next(&rows);) {
        int64_t event_class = row_integer_or(&rows, CLASS, 0);
        if (event_class == REPEATED_CALL || !cupti_read_times(cupti, &rows, &slice)) continue;
        slice.label.kind = (uint8_t)kind;
        slice.label.category = kind == SLICE_API_CALL && event_class == DRIVER_CALL ? driver : category;
        slice.label.name = without_version(cupti, &plain_names, cupti_string(cupti, &rows, NAME));
        slice.label.track = thread_in(cupti, &rows, THREAD);
        slice.correlation =
            cupti_correlation(cupti, (uint64_t)row_integer_or(&rows, THREAD, 0) >> 24, &rows, CORRELATION);
        cupti_add_slice(cupti, slice);
    }
    map_free(&plain_names);
}

enum { NVTX_TYPE = 2, NVTX_TEXT, NVTX_TEXT_ID, NVTX_THREAD, NVTX_END_THREAD };

static Text nvtx_text(Cupti *cupti, const Rows *rows) {
    Text text = row_text(rows, NVTX_TEXT);
    return text.data ? text : builder_text(cupti->builder, cupti_string(cupti, rows, NVTX_TEXT_ID));
}

static void add_nvtx_range(Cupti *cupti, const Rows *rows) {
    Timeline *timeline = cupti->timeline;
    CuptiSlice slice = {.correlation = NO_ID, .record = timeline->facts.records};
    bool is_open = row_is_null(rows, 1);
    if (is_open ? !cupti_read_time(cupti, rows, 0, &slice.start) : !cupti_read_times(cupti, rows, &slice)) return;
    slice.label.track = thread_in(cupti, rows, NVTX_THREAD);
    int64_t thread = row_integer_or(rows, NVTX_THREAD, 0);
    if (is_open || row_integer_or(rows, NVTX_END_THREAD, thread) == thread) {
        cupti_add_range(cupti, slice, nvtx_text(cupti, rows), is_open, rows->place);
        return;
    }
    uint32_t label = builder_point_label(cupti->builder, cupti_name(cupti, nvtx_text(cupti, rows)),
                                         cupti->range_category, slice.label.track);
    AsyncSpan span = {slice.start, slice.start + slice.duration, slice.record, slice.record, label, slice.label.track};
    cupti_give_arguments(cupti, TEXTS_OF_SPANS, timeline->async_spans.count);
    cupti_check(cupti, label != NONE && ARRAY_ADD(timeline->async_spans, span));
}

static void read_nvtx(Cupti *cupti) {
    enum { MARK = 34, NAMES_THREAD = 39, PUSH_POP = 59, START_END = 60, FILE_PUSH_POP = 70, FILE_START_END = 71 };
    for (Rows rows = cupti_open_events(cupti, "NVTX_EVENTS", "start end eventType text textId globalTid endGlobalTid");
         rows_next(&rows);) {
        int64_t type = row_integer_or(&rows, NVTX_TYPE, row_is_null(&rows, 1) ? MARK : PUSH_POP), time;
        if (type == PUSH_POP || type == START_END || type == FILE_PUSH_POP || type == FILE_START_END)
            add_nvtx_range(cupti, &rows);
        if (type == NAMES_THREAD)
            name_thread(cupti, thread_in(cupti, &rows, NVTX_THREAD), cupti_name(cupti, nvtx_text(cupti, &rows)));
        if (type == MARK && cupti_read_time(cupti, &rows, 0, &time))
            cupti_add_mark(cupti, time, cupti_name(cupti, nvtx_text(cupti, &rows)),
                           thread_in(cupti, &rows, NVTX_THREAD));
    }
}

// A memory row names no thread, but the call with its correlation id does.
static void find_allocating_calls(Cupti *cupti, Map *calls) {
    const Timeline *timeline = cupti->timeline;
    for (size_t i = 0; i < timeline->correlations.count; i++) {
        SliceNumber call = timeline->correlations.items[i];
        if (slice_kind(timeline, call.slice) == SLICE_API_CALL)
            cupti_check(cupti, map_put(calls, call.number, slice_track(timeline, call.slice)));
    }
}

static void read_memory(Cupti *cupti) {
    enum { PROCESS = 1, DEVICE, ADDRESS, BYTES, KIND, OPERATION, CORRELATION, ON_DEVICE = 2 };
    Map calls = {0};
    Rows rows = cupti_open_events(cupti, "CUDA_GPU_MEMORY_USAGE_EVENTS",
                                  "start globalPid deviceId address bytes memKind memoryOperationType correlationId");
    while (rows_next(&rows)) {
        if (rows.place.value == 1) find_allocating_calls(cupti, &calls);
        int64_t operation = row_integer_or(&rows, OPERATION, -1), address = 0;
        Allocation event = {.bytes = MAX(row_integer_or(&rows, BYTES, -1), -1),
                            .action = operation ? MEMORY_FREE : MEMORY_ALLOC};
        if (operation != 0 && operation != 1) cupti_skip_row(cupti, &rows);
        if ((operation != 0 && operation != 1) || !cupti_read_time(cupti, &rows, 0, &event.time)) continue;
        event.address_kind = row_integer(&rows, ADDRESS, &address) ? ADDRESS_NUMBER : ADDRESS_NONE;
        event.address = (uint64_t)address;
        uint64_t process = (uint64_t)row_integer_or(&rows, PROCESS, 0) >> 24;
        event.track =
            cupti->has_processes ? map_get(&calls, cupti_correlation(cupti, process, &rows, CORRELATION)) : NONE;
        if (event.track == NONE) event.track = cupti_thread(cupti, process, 0);
        cupti_add_allocation(cupti, event, row_integer_or(&rows, DEVICE, 0), row_integer_or(&rows, KIND, ON_DEVICE));
    }
    map_free(&calls);
}

bool nsys_load(const Reading *reading, Builder *builder, ws_error *error) {
    Cupti cupti = cupti_begin(reading->database, builder, error);
    builder->timeline.facts.producer = cupti_name(&cupti, TEXT("Nsight Systems"));
    cupti_read_strings(&cupti, "StringIds", "id value");
    read_target(&cupti);
    cupti_read_device_tables(&cupti);
    // Of slices with the same times, the one read first is the outer: a range, then a call, then what that calls.
    read_nvtx(&cupti);
    read_calls(&cupti, CUPTI_TABLE("RUNTIME"), SLICE_API_CALL, cupti.api_category);
    read_calls(&cupti, "OSRT_API", SLICE_OTHER, cupti_name(&cupti, TEXT("os_runtime")));
    read_memory(&cupti);
    return cupti_end(&cupti);
}
