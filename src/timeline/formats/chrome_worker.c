#include "timeline/formats/chrome_worker.h"

#include <stdlib.h>

#include "timeline/operator_inputs.h"
#include "timeline/timeline.h"

enum {
    PHASE,
    NAME,
    CATEGORY,
    PID,
    TID,
    TS,
    DUR,
    ID,
    BINDING,
    BIND_ID,
    CORRELATION,
    DEVICE,
    KERNELS,
    DESC,
    CALL_STACK,
    EVENT_LIST,
    SEQUENCE,
    FORWARD_THREAD,
    LOCATION,
    EXTERNAL_ID,
    INPUT_DIMS,
    INPUT_TYPES,
    INPUT_VALUES,
    AWAITED_STREAM,
    COLLECTIVE
};

static const Field FIELDS[] = {
    {"ph", PHASE, NULL},
    {"name", NAME, NULL},
    {"cat", CATEGORY, NULL},
    {"pid", PID, NULL},
    {"tid", TID, NULL},
    {"ts", TS, NULL},
    {"dur", DUR, NULL},
    {"id", ID, NULL},
    {"bp", BINDING, NULL},
    {"bind_id", BIND_ID, NULL},
    {"traceEvents", EVENT_LIST, NULL},
    {"args", NESTED_FIELDS, NULL},
    {"correlation", CORRELATION, "args"},
    {"connection_id", CORRELATION, "args"}, // Ascend
    {"device", DEVICE, "args"},
    {"Sequence number", SEQUENCE, "args"},
    {"Fwd thread id", FORWARD_THREAD, "args"},
    {"location", LOCATION, "args"},
    {"kernels", KERNELS, "args"}, // rpd
    {"desc", DESC, "args"},
    {"call_stack", CALL_STACK, "args"}, // Proton
    {"External id", EXTERNAL_ID, "args"},
    {"external id", EXTERNAL_ID, "args"},
    {"Input Dims", INPUT_DIMS, "args"},
    {"Input dims", INPUT_DIMS, "args"},
    {"Input type", INPUT_TYPES, "args"},
    {"Concrete Inputs", INPUT_VALUES, "args"},
    {"wait_on_stream", AWAITED_STREAM, "args"},
    {"Collective name", COLLECTIVE, "args"},
};

bool chrome_worker_prepare(ChromeWorker *worker, bool portable, Text text, bool is_last) {
    if (!worker->shapes) worker->shapes = shapes_new(FIELDS, COUNT_OF(FIELDS));
    worker->scanner = scanner_make(portable, false);
    worker->scanner.depth = 2; // the event and its args
    worker->scanner.end = worker->repair.end = text_end(text);
    worker->repair.is_last = is_last;
    worker->repair.starts_record = chrome_starts_event;
    worker->repair.context = worker;
    return worker->shapes != NULL;
}

void chrome_worker_free(ChromeWorker *worker) {
    free(worker->shapes);
    symbols_free(&worker->names);
    symbols_free(&worker->tracks);
    buffer_free(&worker->repair.text);
    buffer_free(&worker->scratch);
    buffer_free(&worker->track_key);
}

const char *chrome_scan_element(ChromeWorker *worker, const char *at, Value *element) {
    if (UNLIKELY(*at != '{')) {
        worker->record.present = 0;
        return scan_value(&worker->scanner, at, element);
    }
    const char *after = scan_record(&worker->scanner, worker->shapes, at, &worker->record);
    if (after) *element = (Value){at, (uint32_t)(after - at), VALUE_OBJECT};
    return after;
}

const char *chrome_inner_list(const ChromeWorker *worker) {
    Value list = record_get(&worker->record, EVENT_LIST);
    return value_is_list(list) && !record_has(&worker->record, PHASE) ? list.data : NULL;
}

Verdict chrome_starts_event(void *context, const char *at) {
    ChromeWorker *worker = context;
    if (scan_record(&worker->scanner, worker->shapes, at, &worker->record))
        return record_has(&worker->record, PHASE) ? VERDICT_YES : VERDICT_NO;
    return scan_ran_out(&worker->scanner) ? VERDICT_NEEDS_MORE : VERDICT_NO;
}

// Absent and null are both empty.
ALWAYS_INLINE Text field_text(ChromeWorker *worker, unsigned slot) {
    Value value = record_get(&worker->record, slot);
    return value.kind > VALUE_NULL ? value_text(value, &worker->scratch) : TEXT("");
}

static bool intern_field(ChromeWorker *worker, unsigned slot, Symbol **symbol) {
    Text text = field_text(worker, slot);
    *symbol = text.length ? symbols_intern(&worker->names, text) : NULL;
    return *symbol || !text.length;
}

// Events come in long runs of one category.
static bool intern_category(ChromeWorker *worker, Symbol **symbol) {
    if (!worker->last_category || !text_equal(symbol_text(worker->last_category), field_text(worker, CATEGORY)))
        if (!intern_field(worker, CATEGORY, &worker->last_category)) return false;
    *symbol = worker->last_category;
    return true;
}

// A track's key is the length of its pid, its pid and its tid.
void chrome_track_ids(const Symbol *track, Text *pid, Text *tid) {
    uint32_t length;
    memcpy(&length, track->text, sizeof length);
    *pid = (Text){track->text + sizeof length, length};
    *tid = text_between(text_end(*pid), text_end(symbol_text(track)));
}

static bool is_last_track(ChromeWorker *worker) {
    if (!worker->last_track) return false;
    Text pid, tid;
    chrome_track_ids(worker->last_track, &pid, &tid);
    return text_equal(tid, field_text(worker, TID)) && text_equal(pid, field_text(worker, PID));
}

static Symbol *intern_track(ChromeWorker *worker) {
    if (is_last_track(worker)) return worker->last_track;
    Buffer *key = &worker->track_key;
    Text pid = field_text(worker, PID);
    uint32_t length = (uint32_t)pid.length;
    key->length = 0;
    buffer_add(key, &length, sizeof length);
    buffer_text(key, pid);
    buffer_text(key, field_text(worker, TID));
    return worker->last_track = key->failed ? NULL : symbols_intern(&worker->tracks, buffer_view(key));
}

bool chrome_numeric_id(Value id, uint64_t *number) {
    bool is_numeric =
        value_to_uint(id, number) || (id.kind == VALUE_PLAIN && text_to_uint(value_inside(id), 10, number));
    return is_numeric && *number <= INT64_MAX;
}

static bool take_id(ChromeWorker *worker, unsigned slot, ChromeEvent *event) {
    Value id = record_get(&worker->record, slot);
    if (id.kind <= VALUE_NULL) return true;
    event->flags |= EVENT_HAS_ID;
    return chrome_numeric_id(id, &event->id) || intern_field(worker, slot, &event->text_id);
}

static void take_rare_fields(ChromeWorker *worker, ChromeEvent *event) {
    const Record *record = &worker->record;
    int64_t device;
    if (value_to_int(record_get(record, DEVICE), &device) && device >= 0 && device <= INT32_MAX) {
        event->device = (int32_t)device;
        event->flags |= EVENT_HAS_DEVICE;
    }
    if (record_has(record, BIND_ID)) event->flags |= EVENT_HAS_BOUND_FLOW;
    if (record_has(record, CALL_STACK)) event->flags |= EVENT_HAS_CALL_STACK;
    if (record_has(record, KERNELS) || text_starts(field_text(worker, DESC), "UserMarker"))
        event->flags |= EVENT_GROUPS_OTHERS;
}

static bool take_details(ChromeWorker *worker, ChromeEvent *event) {
    const Record *record = &worker->record;
    uint64_t id;
    if (value_to_uint(record_get(record, EXTERNAL_ID), &id)) event->external_id = (uint32_t)id;
    if (record_has(record, AWAITED_STREAM)) event->flags |= EVENT_WAITS_ON_STREAM;
    if (record_has(record, COLLECTIVE)) event->flags |= EVENT_IS_COLLECTIVE;
    if (!value_is_list(record_get(record, INPUT_DIMS))) return true;
    worker->scratch.length = 0;
    operator_inputs_write(&worker->scratch, record->values[INPUT_DIMS], record_get(record, INPUT_TYPES),
                          record_get(record, INPUT_VALUES));
    event->inputs = symbols_intern(&worker->names, buffer_view(&worker->scratch));
    return event->inputs != NULL;
}

bool chrome_take_event(ChromeWorker *worker, Value element, ChromeEvent *event) {
    const Record *record = &worker->record;
    Text phase = value_is_string(record_get(record, PHASE)) ? field_text(worker, PHASE) : TEXT("");
    *event = (ChromeEvent){.source = element, .time = NO_TIME};
    if (LIKELY(phase.length == 1)) event->phase = phase.data[0];
    if (UNLIKELY(!record->present) && element.kind == VALUE_OBJECT) event->flags = EVENT_IS_EMPTY;
    value_to_nanoseconds(record_get(record, TS), &event->time);
    if (record_has(record, DUR) && value_to_nanoseconds(record->values[DUR], &event->duration))
        event->flags |= EVENT_HAS_DURATION;
    if (value_is(record_get(record, BINDING), "e")) event->flags |= EVENT_BINDS_TO_ENCLOSING;
    if (record->present & (BIT(DEVICE) | BIT(BIND_ID) | BIT(CALL_STACK) | BIT(KERNELS) | BIT(DESC)))
        take_rare_fields(worker, event);
    uint64_t forward_thread;
    if (value_to_uint(record_get(record, SEQUENCE), &event->sequence)) event->flags |= EVENT_HAS_SEQUENCE;
    if (value_to_uint(record_get(record, FORWARD_THREAD), &forward_thread) && forward_thread)
        event->flags |= EVENT_IS_BACKWARD;
    bool is_slice = event->phase == 'X' || event->phase == 'B' || event->phase == 'E';
    if (value_is_string(record_get(record, LOCATION)) && !intern_field(worker, LOCATION, &event->location))
        return false;
    if (worker->reads_details && is_slice && !take_details(worker, event)) return false;
    event->track = intern_track(worker);
    return event->track && take_id(worker, is_slice ? CORRELATION : ID, event) &&
           intern_field(worker, NAME, &event->name) && intern_category(worker, &event->category) &&
           !worker->scratch.failed;
}
