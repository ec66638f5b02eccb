// Arrow streams as a C program uses them, and cancelling the readers that have no chunks.
#include <errno.h>
#include <sqlite3.h>

#include "memory_file.h"
#include "warpsight/arrow.h"

static const char TRACE[] = "[{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"ts\":1,\"dur\":2.5},"
                            "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"mm\",\"ts\":5,\"dur\":1},]";

static struct ArrowArray *column(struct ArrowArrayStream *stream, const struct ArrowArray *batch, const char *name) {
    struct ArrowSchema schema;
    assert_int_equal(stream->get_schema(stream, &schema), 0);
    int64_t index = 0;
    while (index < schema.n_children && strcmp(schema.children[index]->name, name) != 0)
        index++;
    assert_true(index < schema.n_children);
    schema.release(&schema);
    return batch->children[index];
}

static void a_column_may_be_moved_out_and_outlive_the_rest(void **state) {
    ws_result *result = summarise(memory_file(TRACE, strlen(TRACE)), (ws_open_options){0}, NULL);
    struct ArrowArrayStream stream;
    struct ArrowArray batch, end;
    assert_true(ws_table_export(ws_result_find_table(result, "kernels"), &stream, NULL));
    assert_null(ws_export_warnings(&stream, NULL));
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_null(end.release);
    struct ArrowArray *place = column(&stream, &batch, "name"), names = *place;
    place->release = NULL;
    batch.release(&batch);
    stream.release(&stream);
    ws_result_free(result);
    assert_int_equal(names.length, 1);
    assert_memory_equal(names.buffers[1], ((int32_t[]){0, 4}), 8);
    assert_memory_equal(names.buffers[2], "gemm", 4);
    names.release(&names);
    assert_null(names.release);
}

static void events_have_nulls_and_warnings(void **state) {
    ws_trace *trace = ws_trace_open(memory_file(TRACE, strlen(TRACE)), NULL, NULL);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    assert_false(ws_trace_export(trace, "records", &stream, NULL));
    assert_true(ws_trace_export(trace, "slices", &stream, NULL));
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_memory_equal(column(&stream, &batch, "duration_ns")->buffers[1], ((int64_t[]){2500, 1000}), 16);
    const struct ArrowArray *devices = column(&stream, &batch, "device");
    assert_int_equal(devices->null_count, 1);
    assert_int_equal(*(const uint8_t *)devices->buffers[0] & 3, 1);
    ws_result *warnings = ws_export_warnings(&stream, NULL);
    assert_string_equal(ws_result_warning_code(warnings, 0), "stray-comma");
    ws_result_free(warnings);
    batch.release(&batch);
    stream.release(&stream);
    ws_trace_close(trace);
}

static void records_have_lists(void **state) {
    static const char RECORD[] =
        "{\"type\":\"reg_trace\",\"warp\":3,\"pc\":0,\"sass\":\"MOV R1, R2 ;\",\"active_mask\":\"0x2\","
        "\"regs\":[[0,7,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]]}\n";
    ws_trace *trace = ws_trace_open(memory_file(RECORD, strlen(RECORD)), NULL, NULL);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    assert_true(ws_trace_export(trace, "records", &stream, NULL));
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    const struct ArrowArray *lanes = column(&stream, &batch, "registers")->children[0]->children[0];
    assert_int_equal(lanes->length, 32);
    assert_int_equal(lanes->null_count, 31);
    assert_int_equal(((const uint32_t *)lanes->buffers[1])[1], 7);
    stream.release(&stream);
    batch.release(&batch);
    ws_trace_close(trace);
}

static bool goes_on(void *is_wanted, uint64_t done, uint64_t total) {
    return *(bool *)is_wanted;
}

static void check_cancelling(const char *path) {
    bool is_wanted = false;
    ws_open_options options = {sizeof options, .progress = goes_on, .progress_context = &is_wanted};
    ws_trace *trace = ws_trace_open(path, &options, NULL);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    assert_true(ws_trace_export(trace, "slices", &stream, NULL));
    assert_int_equal(stream.get_next(&stream, &batch), ECANCELED);
    assert_int_equal(stream.get_next(&stream, &batch), ECANCELED);
    assert_non_null(strstr(stream.get_last_error(&stream), ": cancelled"));
    stream.release(&stream);
    is_wanted = true;
    ws_result *result = ws_trace_analyze(trace, "summary", NULL);
    assert_non_null(result);
    ws_result_free(result);
    ws_trace_close(trace);
}

static void a_database_can_be_cancelled_and_read_again(void **state) {
    char path[] = P_tmpdir "/warpsight-XXXXXX";
    close(mkstemp(path));
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database,
                                  "CREATE TABLE NVTX_EVENTS AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
                                  "FROM n LIMIT 20000) SELECT i AS start, i + 1 AS end, 59 AS eventType FROM n",
                                  NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(database);
    check_cancelling(path);
    unlink(path);
}

static void a_log_can_be_cancelled_and_read_again(void **state) {
    static const char LOG[] =
        "[INFO] ASC(7, python3): 2026-01-02-03:04:05.678.901 [op.py:1] [tid: 1] compile op start , timestamp: 1ns\n";
    check_cancelling(memory_file(LOG, strlen(LOG)));
}

RUN_TESTS(TEST(a_column_may_be_moved_out_and_outlive_the_rest), TEST(events_have_nulls_and_warnings),
          TEST(records_have_lists), TEST(a_database_can_be_cancelled_and_read_again),
          TEST(a_log_can_be_cancelled_and_read_again))
