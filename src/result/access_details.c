// Reading a result's inputs, notes and evidence through the public interface.
#include "result/result.h"
#include "warpsight/result.h"

size_t ws_result_input_count(const ws_result *result) {
    return result->inputs.count;
}

const char *ws_result_input_path(const ws_result *result, size_t index) {
    return result->inputs.items[index].path.data;
}

const char *ws_result_input_format(const ws_result *result, size_t index) {
    return result->inputs.items[index].format;
}

uint64_t ws_result_input_records(const ws_result *result, size_t index) {
    return result->inputs.items[index].records;
}

size_t ws_table_note_count(const ws_table *table) {
    return table->notes.count;
}

const char *ws_table_note(const ws_table *table, size_t index) {
    return table->notes.items[index];
}

const char *ws_result_finding_advice(const ws_result *result, size_t index) {
    return result->findings.items[index].advice;
}

const ws_table *ws_result_finding_evidence(const ws_result *result, size_t index, size_t *row) {
    *row = result->findings.items[index].row;
    return result->findings.items[index].table;
}
