/* The rest of what a result holds: its inputs, its tables' notes, and its findings' advice and evidence.
 * An `index` must be below its count.
 */
#ifndef WARPSIGHT_RESULT_H
#define WARPSIGHT_RESULT_H

#include "warpsight.h"

#ifdef __cplusplus
extern "C" {
#endif

WS_API size_t ws_result_input_count(const ws_result *result);
WS_API const char *ws_result_input_path(const ws_result *result, size_t index);
WS_API const char *ws_result_input_format(const ws_result *result, size_t index);
WS_API uint64_t ws_result_input_records(const ws_result *result, size_t index);

/* A note says why a cell is not available, or what a figure rests on. */
WS_API size_t ws_table_note_count(const ws_table *table);
WS_API const char *ws_table_note(const ws_table *table, size_t index);

/* What to try, or NULL. */
WS_API const char *ws_result_finding_advice(const ws_result *result, size_t index);
/* The table that shows it, or NULL. `row` receives the row. */
WS_API const ws_table *ws_result_finding_evidence(const ws_result *result, size_t index, size_t *row);

#ifdef __cplusplus
}
#endif

#endif
