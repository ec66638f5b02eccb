// Statements through the public interface.
#include <pthread.h>

#include "memory_file.h"
#include "support.h"
#include "warpsight/sql.h"

static const char TRACE[] =
    "[{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"pid\":0,\"tid\":7,\"ts\":1,\"dur\":2.5,"
    "\"args\":{\"grid\": [4, 1, 1]}},"
    "{\"ph\":\"X\",\"name\":\"outer\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":9},"
    "{\"ph\":\"X\",\"name\":\"inner\",\"pid\":1,\"tid\":1,\"ts\":2,\"dur\":1}]";

static ws_trace *open_trace(void) {
    return ws_trace_open(memory_file(TRACE, strlen(TRACE)), NULL, NULL);
}

static void rows_come_in_pieces_that_outlive_the_trace(void **state) {
    ws_trace *trace = open_trace();
    ws_statement *statement = ws_sql_prepare(&trace, 1, "SELECT name, duration_ns / 1e3 FROM slices", NULL, NULL);
    ws_result *first = ws_sql_read(statement, 2, NULL);
    assert_false(ws_sql_is_done(statement));
    ws_result *rest = ws_sql_read(statement, 1, NULL);
    assert_true(ws_sql_is_done(statement));
    ws_sql_close(statement);
    ws_trace_close(trace);
    double microseconds;
    assert_int_equal(ws_table_row_count(ws_result_table(first, 0)), 2);
    assert_int_equal(ws_table_column_type(ws_result_table(first, 0), 1), WS_TYPE_REAL);
    assert_true(ws_table_share(ws_result_table(first, 0), 0, 1, &microseconds) && microseconds == 2.5);
    assert_string_equal(ws_table_text(ws_result_find_table(rest, "rows"), 0, 0, NULL), "inner");
    ws_result_free(first);
    ws_result_free(rest);
}

static bool goes_on(void *calls_left, uint64_t done, uint64_t total) {
    return --*(int *)calls_left > 0;
}

static void mistakes_and_cancelling_are_errors(void **state) {
    ws_trace *trace = open_trace();
    ws_error error;
    assert_null(ws_sql_prepare(&trace, 1, "SELECT nme FROM slices", NULL, &error));
    assert_int_equal(error.status, WS_ERROR_ARGUMENT);
    assert_null(ws_sql_prepare(NULL, 0, "SELECT 1", NULL, NULL));
    int calls_left = 5;
    ws_sql_options options = {sizeof options, goes_on, &calls_left};
    ws_statement *endless = ws_sql_prepare(
        &trace, 1, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n", &options,
        NULL);
    assert_null(ws_sql_read(endless, 0, &error));
    assert_int_equal(error.status, WS_ERROR_CANCELLED);
    struct ArrowArrayStream stream;
    assert_false(ws_sql_export(endless, &stream, &error));
    ws_trace_close(trace);
}

static void *sum_self_times(void *trace) {
    ws_statement *statement = ws_sql_prepare(
        (ws_trace *[]){trace}, 1, "SELECT sum(self_ns), max(args), (SELECT max(operator) FROM device_work) FROM slices",
        NULL, NULL);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    if (!statement || !ws_sql_export(statement, &stream, NULL) || stream.get_next(&stream, &batch)) return NULL;
    bool is_right = *(const int64_t *)batch.children[0]->buffers[1] == 11500;
    batch.release(&batch);
    stream.release(&stream);
    return is_right ? trace : NULL;
}

static void threads_share_a_trace(void **state) {
    ws_trace *trace = open_trace();
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_self_times, trace), 0);
    for (size_t i = 0; i < 4; i++) {
        void *answer;
        pthread_join(threads[i], &answer);
        assert_ptr_equal(answer, trace);
    }
    ws_trace_close(trace);
}

RUN_TESTS(TEST(rows_come_in_pieces_that_outlive_the_trace), TEST(mistakes_and_cancelling_are_errors),
          TEST(threads_share_a_trace))
