#include "timeline/formats/cupti.h"

#include "timeline/formats/range_text.h"
#include "json/emit.h"

enum { PID_MASK = 0xffffff };

void cupti_check(Cupti *cupti, bool has_memory) {
    if (!has_memory) fail_memory(cupti->error);
}

uint32_t cupti_name(Cupti *cupti, Text text) {
    uint32_t name = cupti->scratch.failed ? NONE : builder_name(cupti->builder, text);
    cupti_check(cupti, name != NONE);
    return name == NONE ? NO_NAME : name;
}

Cupti cupti_begin(const Database *database, Builder *builder, ws_error *error) {
    Cupti cupti = {database, builder, &builder->timeline, error};
    cupti.api_category = cupti_name(&cupti, TEXT("cuda_runtime"));
    cupti.operator_category = cupti_name(&cupti, TEXT("cpu_op"));
    cupti.range_category = cupti_name(&cupti, TEXT("user_annotation"));
    return cupti;
}

bool cupti_end(Cupti *cupti) {
    map_free(&cupti->strings);
    map_free(&cupti->demangled);
    map_free(&cupti->threads);
    map_free(&cupti->process_numbers);
    map_free(&cupti->gpus);
    map_free(&cupti->working);
    map_free(&cupti->gpu_names);
    map_free(&cupti->gpu_properties);
    buffer_free(&cupti->arguments);
    symbols_free(&cupti->streams);
    buffer_free(&cupti->scratch);
    return cupti->error->status == WS_OK;
}

void cupti_read_strings(Cupti *cupti, const char *table, const char *columns) {
    int64_t id;
    for (Rows rows = rows_open(cupti->database, table, columns, cupti->error); rows_next(&rows);) {
        Text text = row_text(&rows, 1);
        if (row_integer(&rows, 0, &id) && text.data && !text_is(text, "-- null --"))
            cupti_check(cupti, map_put(&cupti->strings, (uint64_t)id, cupti_name(cupti, text)));
    }
}

uint32_t cupti_string(Cupti *cupti, const Rows *rows, int column) {
    int64_t id;
    if (row_integer(rows, column, &id)) {
        uint32_t name = map_get(&cupti->strings, (uint64_t)id);
        return name == NONE ? NO_NAME : name;
    }
    Text text = row_text(rows, column);
    return text.data ? cupti_name(cupti, text) : NO_NAME;
}

static uint32_t process_number(Cupti *cupti, uint64_t process) {
    if (LIKELY(cupti->last_process.number && cupti->last_process.process == process))
        return cupti->last_process.number - 1;
    uint32_t number = map_get(&cupti->process_numbers, process);
    if (number == NONE) {
        number = (uint32_t)cupti->process_numbers.count;
        cupti_check(cupti, map_put(&cupti->process_numbers, process, number));
    }
    cupti->last_process.process = process;
    cupti->last_process.number = number + 1;
    return number;
}

uint32_t cupti_thread(Cupti *cupti, uint64_t process, uint32_t thread) {
    uint64_t key = key_pair(process_number(cupti, process), thread);
    uint32_t track = map_get(&cupti->threads, key);
    if (LIKELY(track != NONE)) return track;
    Buffer *ids = &cupti->scratch;
    ids->length = 0;
    buffer_uint(ids, process & PID_MASK);
    size_t pid_length = ids->length;
    buffer_uint(ids, thread);
    if (!ids->failed)
        track = builder_track(cupti->builder, (Text){ids->data, pid_length}, text_from(buffer_view(ids), pid_length));
    cupti_check(cupti, track != NONE && map_put(&cupti->threads, key, track));
    return track;
}

uint32_t cupti_gpu(const Cupti *cupti, uint64_t process, uint32_t *device) {
    uint32_t gpu = map_get(&cupti->gpus, key_pair(process & PID_MASK, *device));
    if (gpu != NONE && cupti->numbers_by_gpu) *device = gpu;
    return gpu == NONE ? *device : gpu;
}

// Each process counts its own ids.
uint64_t cupti_correlation(Cupti *cupti, uint64_t process, const Rows *rows, int column) {
    int64_t id;
    if (!row_integer(rows, column, &id)) return NO_ID;
    return key_pair(cupti->has_processes ? process_number(cupti, process) : 0, (uint32_t)id);
}

void cupti_skip_row(Cupti *cupti, const Rows *rows) {
    damage_note_at(&cupti->timeline->damage, DAMAGE_BAD_ROW, rows->place);
}

static bool is_time(const Rows *rows, int column, int64_t *time) {
    return row_integer(rows, column, time) && *time >= -TIME_LIMIT && *time <= TIME_LIMIT;
}

bool cupti_read_time(Cupti *cupti, const Rows *rows, int column, int64_t *time) {
    bool is_good = is_time(rows, column, time);
    if (!is_good) cupti_skip_row(cupti, rows);
    if (is_good) cupti_take_arguments(cupti, rows);
    cupti->timeline->facts.records += is_good;
    return is_good;
}

bool cupti_read_times(Cupti *cupti, const Rows *rows, CuptiSlice *slice) {
    int64_t start, end;
    if (!is_time(rows, 0, &start) || !is_time(rows, 1, &end) || end < start) {
        cupti_skip_row(cupti, rows);
        return false;
    }
    cupti_take_arguments(cupti, rows);
    *slice = (CuptiSlice){
        .start = start, .duration = end - start, .correlation = NO_ID, .record = cupti->timeline->facts.records++};
    return true;
}

uint32_t cupti_add_labelled(Cupti *cupti, CuptiSlice slice, uint32_t label) {
    if (cupti->error->status != WS_OK) return NONE;
    uint32_t index =
        builder_add_slice(cupti->builder, (Slice){slice.start, slice.duration, slice.correlation, slice.record, label});
    cupti_check(cupti, index != NONE);
    if (index != NONE) cupti_give_arguments(cupti, TEXTS_OF_SLICES, index);
    return index;
}

uint32_t cupti_add_slice(Cupti *cupti, CuptiSlice slice) {
    return cupti_add_labelled(cupti, slice, builder_slice_label(cupti->builder, slice.label));
}

static uint32_t inputs_of(Cupti *cupti, Text sizes) {
    if (!text_starts(sizes, "[")) return NO_NAME;
    cupti->scratch.length = 0;
    buffer_format(&cupti->scratch, "[%.*s,null,null]", TEXT_ARGS(sizes));
    return buffer_seal(&cupti->scratch) && value_parse(buffer_view(&cupti->scratch)).kind
               ? cupti_name(cupti, buffer_view(&cupti->scratch))
               : NO_NAME;
}

uint32_t cupti_add_range(Cupti *cupti, CuptiSlice slice, Text text, bool is_open, Place place) {
    Timeline *timeline = cupti->timeline;
    RangeText range = range_text_parse(text);
    slice.label.name = cupti_name(cupti, range.name);
    slice.label.kind = range.is_operator ? SLICE_OPERATOR : SLICE_RANGE;
    slice.label.category = range.is_operator ? cupti->operator_category : cupti->range_category;
    slice.label.inputs = inputs_of(cupti, range.sizes);
    if (range.is_operator && cupti->builder->needs & NEEDS_ARGUMENTS) {
        buffer_string(&cupti->arguments, "\"message\":");
        emit_string(&cupti->arguments, text);
        buffer_char(&cupti->arguments, ',');
    }
    uint32_t index = cupti_add_slice(cupti, slice);
    if (index == NONE) return NONE;
    if (range.has_sequence)
        cupti_check(cupti, ARRAY_ADD(timeline->sequences, (Sequence){range.sequence, index, range.is_backward}));
    if (!is_open) return index;
    damage_note_at(&timeline->damage, DAMAGE_UNCLOSED_BEGIN, place);
    cupti_check(cupti, ARRAY_ADD(cupti->builder->unclosed, index));
    return index;
}

void cupti_add_mark(Cupti *cupti, int64_t time, uint32_t name, uint32_t track) {
    Timeline *timeline = cupti->timeline;
    Instant mark = {time, timeline->facts.records - 1,
                    builder_point_label(cupti->builder, name, cupti->range_category, track)};
    cupti_give_arguments(cupti, TEXTS_OF_INSTANTS, timeline->instants.count);
    cupti_check(cupti, mark.label != NONE && ARRAY_ADD(timeline->instants, mark));
}

void cupti_add_allocation(Cupti *cupti, Allocation allocation, int64_t device, int64_t kind) {
    static const char *const KINDS[] = {"pageable", "pinned",        "device",         "array",
                                        "managed",  "device static", "managed static", "unknown"};
    enum { FIRST_ON_DEVICE = 2, DEVICE_STATIC = 5, MANAGED_STATIC, UNKNOWN };
    Timeline *timeline = cupti->timeline;
    if (kind < 0 || kind > UNKNOWN) kind = UNKNOWN;
    uint32_t name = cupti_name(cupti, text_of(KINDS[kind]));
    if (cupti->error->status != WS_OK) return;
    // A program's static variables are never freed.
    Pool pool = {timeline->tracks.items[allocation.track].process, name,
                 kind < FIRST_ON_DEVICE ? -1 : (int32_t)MAX(MIN(device, INT32_MAX), 0),
                 kind == DEVICE_STATIC || kind == MANAGED_STATIC};
    allocation.total_allocated = allocation.reserved = -1;
    allocation.record = timeline->facts.records - 1;
    allocation.pool = builder_pool(cupti->builder, pool);
    cupti_give_arguments(cupti, TEXTS_OF_ALLOCATIONS, timeline->allocations.count);
    cupti_check(cupti, allocation.pool != NONE && ARRAY_ADD(timeline->allocations, allocation));
}
