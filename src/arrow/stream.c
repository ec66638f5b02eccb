#include "arrow/stream.h"

#include <errno.h>
#include <stdlib.h>

static int error_number(const ws_error *error) {
    static const int NUMBERS[] = {
        [WS_ERROR_IO] = EIO,        [WS_ERROR_FORMAT] = EINVAL,   [WS_ERROR_LIMIT] = EINVAL,
        [WS_ERROR_MEMORY] = ENOMEM, [WS_ERROR_ARGUMENT] = EINVAL, [WS_ERROR_CANCELLED] = ECANCELED};
    return NUMBERS[error->status];
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    RowSupply *supply = stream->private_data;
    if (fields_export(supply->fields, supply->field_count, schema)) return 0;
    fail_memory(&supply->error);
    return ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    RowSupply *supply = stream->private_data;
    ws_error *error = &supply->error;
    *array = (struct ArrowArray){0};
    if (error->status != WS_OK) return error_number(error);
    Batch batch;
    bool has_memory = batch_init(&batch, supply->fields, supply->field_count);
    while (has_memory && supply->add_row && !batch_is_full(&batch))
        if (!supply->add_row(supply, batch.vectors, error)) supply->add_row = NULL;
    if (!has_memory || (error->status == WS_OK && batch.vectors->length && !batch_export(&batch, array)))
        fail_memory(error);
    batch_free(&batch);
    if (supply->trace) error_name_file(error, supply->trace->path);
    return error_number(error);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const RowSupply *supply = stream->private_data;
    return supply->error.status == WS_OK ? NULL : supply->error.message;
}

static void release(struct ArrowArrayStream *stream) {
    RowSupply *supply = stream->private_data;
    if (supply->close) supply->close(supply);
    free(supply);
    stream->release = NULL;
}

void supply_as_stream(RowSupply *supply, struct ArrowArrayStream *stream) {
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, supply};
}

bool ws_trace_export(ws_trace *trace, const char *rows, struct ArrowArrayStream *stream, ws_error *error) {
    if (error) error->status = WS_OK;
    RowSupply *supply = (ws_trace_kind(trace) == WS_TIMELINE ? timeline_rows : instruction_rows)(trace, rows, error);
    if (supply) supply_as_stream(supply, stream);
    error_name_file(error, trace->path);
    return supply != NULL;
}

ws_result *ws_export_warnings(const struct ArrowArrayStream *stream, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    const RowSupply *supply = stream->release == release ? stream->private_data : NULL;
    if (!supply || (!supply->trace && !supply->add_inputs)) {
        error_set(error, WS_ERROR_ARGUMENT, "this is not an open stream of ws_trace_export");
        return NULL;
    }
    ws_result *result = result_new("export", error);
    if (result && supply->add_inputs)
        supply->add_inputs(supply, result);
    else if (result)
        result_add_input(result, trace_as_input(supply->trace, supply->records ? *supply->records : 0), supply->damage);
    return result_check(result, error);
}
