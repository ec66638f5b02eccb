#include "timeline/formats/chrome/worker.h"

#include <stdlib.h>

static const Field FIELDS[] = {
    {"ph", KEY_PHASE, .forks = FORKS_BY_KIND},
    {"name", KEY_NAME, NULL},
    {"cat", KEY_CATEGORY, .forks = FORKS_BY_KIND},
    {"pid", KEY_PID, .forks = FORKS_BY_PLACE},
    {"tid", KEY_TID, .forks = FORKS_BY_PLACE},
    {"ts", KEY_TS, NULL},
    {"dur", KEY_DUR, NULL},
    {"id", KEY_ID, NULL},
    {"id2", KEY_ID2, NULL},
    {"s", KEY_SCOPE, NULL},
    {"bp", KEY_BINDING, NULL},
    {"bind_id", KEY_BIND_ID, NULL},
    {"traceEvents", KEY_EVENT_LIST, NULL},
    {"args", NESTED_FIELDS, NULL, KEY_WRONG_ARGS},
    {"correlation", ARG_CORRELATION, "args"},
    {"connection_id", ARG_CORRELATION, "args"}, // Ascend
    {"device", ARG_DEVICE, "args", .forks = FORKS_BY_PLACE},
    {"Sequence number", ARG_SEQUENCE, "args"},
    {"Fwd thread id", ARG_FORWARD_THREAD, "args"},
    {"location", ARG_LOCATION, "args"},
    {"Call stack", ARG_PYTHON_STACK, "args"},
    {"bytes", ARG_BYTES, "args"},
    {"kernels", ARG_KERNELS, "args"}, // rpd
    {"desc", ARG_DESC, "args"},
    {"call_stack", ARG_CALL_STACK, "args"}, // Proton
    {"step_num", ARG_FOREIGN, "args"},      // JAX and TensorFlow
    {"hlo_op", ARG_FOREIGN, "args"},
    {"correlation_id", ARG_FOREIGN, "args"},
    {"op_name", ARG_FOREIGN, "args"}, // ONNX Runtime
    {"block_x", ARG_FOREIGN, "args"},
    {"corr_id", ARG_FOREIGN, "args"}, // rocprofv3, for Perfetto
    {"copy_bytes", ARG_BYTES, "args"},
    {"External id", ARG_EXTERNAL_ID, "args"},
    {"external id", ARG_EXTERNAL_ID, "args"},
    {"Input Dims", ARG_INPUT_DIMS, "args"},
    {"Input dims", ARG_INPUT_DIMS, "args"},
    {"Input type", ARG_INPUT_TYPES, "args"},
    {"Concrete Inputs", ARG_INPUT_VALUES, "args"},
    {"grid", ARG_GRID, "args"},
    {"kernel", ARG_KERNEL, "args"}, // of a launch, on ROCm
    {"wait_on_stream", ARG_AWAITED_STREAM, "args"},
    {"Collective name", ARG_COLLECTIVE, "args"},
};

unsigned chrome_slot_of_argument(Text key) {
    for (const Field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        if (field->parent && text_is(key, field->key)) return field->slot;
    return OTHER_SLOT;
}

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

Verdict chrome_starts_event(void *context, const char *at) {
    ChromeWorker *worker = context;
    if (scan_record(&worker->scanner, worker->shapes, at, &worker->record))
        return record_has(&worker->record, KEY_PHASE) ? VERDICT_YES : VERDICT_NO;
    return scan_ran_out(&worker->scanner) ? VERDICT_NEEDS_MORE : VERDICT_NO;
}
