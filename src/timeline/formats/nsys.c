// The SQLite export of Nsight Systems.
#include "timeline/formats/nsys.h"

#include "timeline/formats/unread.h"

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

static void read_target(Cupti *cupti) {
    int64_t pid, device, gpu;
    Map by_device = {0};
    for (Rows rows = open_rows(cupti, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs"); rows_next(&rows);)
        row_integer(&rows, 0, &cupti->timeline->facts.epoch);
    cupti_read_gpus(cupti, "TARGET_INFO_GPU");
    for (Rows rows = open_rows(cupti, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId"); rows_next(&rows);) {
        if (!row_integer(&rows, 0, &pid) || !row_integer(&rows, 1, &device) || !row_integer(&rows, 2, &gpu)) continue;
        uint32_t number = (uint32_t)gpu & INT32_MAX, other = map_get(&by_device, (uint64_t)device);
        cupti->numbers_by_gpu |= other != NONE && other != number;
        cupti_check(cupti, map_put(&cupti->gpus, key_pair((uint32_t)pid, (uint32_t)device), number) &&
                               map_put(&by_device, (uint64_t)device, number));
    }
    map_free(&by_device);
    for (Rows rows = open_rows(cupti, "ThreadNames", "globalTid nameId"); rows_next(&rows);)
        nsys_name_thread(cupti, row_integer_or(&rows, 0, 0), cupti_string(cupti, &rows, 1));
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
    enum { THREAD = 2, NAME, CORRELATION, CLASS, DRIVER_CALL = 1, SYSTEM_CALL = 27, REPEATED_CALL = 67 };
    uint32_t driver = cupti_name(cupti, TEXT("cuda_driver"));
    Map plain_names = {0};
    CuptiSlice slice;
    for (Rows rows = cupti_open_events(cupti, table, "start end globalTid nameId correlationId eventClass");
         rows_next(&rows);) {
        int64_t event_class = row_integer_or(&rows, CLASS, kind == SLICE_API_CALL ? 0 : SYSTEM_CALL);
        // Among system calls, other classes mark where tracing began and ended.
        if ((kind == SLICE_API_CALL ? event_class == REPEATED_CALL : event_class != SYSTEM_CALL) ||
            !cupti_read_times(cupti, &rows, &slice))
            continue;
        slice.label.kind = (uint8_t)kind;
        slice.label.category = kind == SLICE_API_CALL && event_class == DRIVER_CALL ? driver : category;
        slice.label.name = without_version(cupti, &plain_names, cupti_string(cupti, &rows, NAME));
        slice.label.track = nsys_thread(cupti, row_integer_or(&rows, THREAD, 0));
        slice.correlation =
            cupti_correlation(cupti, (uint64_t)row_integer_or(&rows, THREAD, 0) >> 24, &rows, CORRELATION);
        cupti_add_slice(cupti, slice);
    }
    map_free(&plain_names);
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
        uint32_t device = (uint32_t)MAX(MIN(row_integer_or(&rows, DEVICE, 0), INT32_MAX), 0);
        cupti_gpu(cupti, process, &device);
        cupti_add_allocation(cupti, event, device, row_integer_or(&rows, KIND, ON_DEVICE));
    }
    map_free(&calls);
}

// Those that the profiler keeps about itself hold no events of the program.
static bool is_unread(const Database *database, const char *table) {
    static const char *const KNOWN[] = {"NVTX_EVENTS",      CUPTI_TABLE("RUNTIME"),
                                        "OSRT_API",         "CUDA_GPU_MEMORY_USAGE_EVENTS",
                                        "DIAGNOSTIC_EVENT", "PROFILER_OVERHEAD"};
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (!strcmp(table, database_table_name(database, KNOWN[i]))) return false;
    return !cupti_is_device_table(database, table) &&
           (database_has_column(database, table, "start") || database_has_column(database, table, "timestamp"));
}

// A counted loss is damage. Nsight also has doubts about many runs that are whole, and about processes that never
// used a GPU. True if it has any about one that did.
static bool read_diagnostics(Cupti *cupti) {
    static const char *const DOUBTS[] = {"Not all CUDA events", "CUPTI events might be missing",
                                         "incomplete CUPTI events dropped"};
    uint64_t dropped = 0, count;
    bool has_doubts = false;
    for (Rows rows = open_rows(cupti, "DIAGNOSTIC_EVENT", "text globalPid"); rows_next(&rows);) {
        uint64_t process = (uint64_t)row_integer_or(&rows, 1, 0) >> 24;
        Text text = row_text(&rows, 0);
        if (!text.data) continue;
        if (text_skip(&text, "CUPTI dropped ") && text_to_uint(text_take_digits(&text, 10), 10, &count))
            dropped += MIN(count, (uint64_t)UINT32_MAX);
        else if (!(process & 0xffffff) || !cupti->has_processes || map_get(&cupti->working, process) != NONE)
            for (size_t i = 0; i < COUNT_OF(DOUBTS); i++)
                has_doubts |= text_find(text, DOUBTS[i]) != NULL;
    }
    builder_note_dropped(cupti->builder, dropped);
    cupti_check(cupti, builder_keep_dropped(cupti->builder));
    return has_doubts;
}

static void remark(Cupti *cupti) {
    const Database *database = cupti->database;
    Buffer words = {0}, unread = {0};
    const char *about = database_has_table(database, "META_DATA_EXPORT") ? "META_DATA_EXPORT" : "EXPORT_META_DATA";
    for (Rows rows = open_rows(cupti, about, "name value"); rows_next(&rows);)
        if (text_is(row_text(&rows, 0), "EXPORT_PRODUCT_VERSION") && row_text(&rows, 1).length && !words.length)
            buffer_format(&words, "Exported by Nsight Systems %.*s.", (int)MIN(row_text(&rows, 1).length, 40U),
                          row_text(&rows, 1).data);
    if (read_diagnostics(cupti))
        buffer_format(&words, "%sNsight says that it may have missed CUDA events.", words.length ? " " : "");
    for (uint32_t i = 0; i < database->tables.by_id.count; i++) {
        Text table = symbols_text(&database->tables, i);
        uint64_t count = is_unread(database, table.data) ? database_count_rows(database, table.data, cupti->error) : 0;
        if (count) unread_add(&unread, table, count);
    }
    cupti_check(cupti, unread_remark(cupti->builder, buffer_view(&words), &unread) && !words.failed);
    buffer_free(&words);
}

bool nsys_load(const Reading *reading, Builder *builder, ws_error *error) {
    Cupti cupti = cupti_begin(reading->database, builder, error);
    builder->timeline.facts.producer = cupti_name(&cupti, TEXT("Nsight Systems"));
    cupti_read_strings(&cupti, "StringIds", "id value");
    read_target(&cupti);
    cupti_read_device_tables(&cupti);
    // Of slices with the same times, the one read first is the outer: a range, then a call, then what that calls.
    nsys_read_nvtx(&cupti);
    read_calls(&cupti, CUPTI_TABLE("RUNTIME"), SLICE_API_CALL, cupti.api_category);
    read_calls(&cupti, "OSRT_API", SLICE_OTHER, cupti_name(&cupti, TEXT("os_runtime")));
    read_memory(&cupti);
    remark(&cupti);
    return cupti_end(&cupti);
}
