/* CUTracer's checks and counts. Each `char *` is JSON with CUTracer's keys, for the caller to free().
 * A trace that fails a check is an answer, not an error. `options` may be NULL.
 */
#ifndef WARPSIGHT_CUTRACER_H
#define WARPSIGHT_CUTRACER_H

#include "warpsight.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_cutracer_syntax { WS_CUTRACER_NDJSON, WS_CUTRACER_TEXT } ws_cutracer_syntax;

/* As `warpsight validate --json`. */
WS_API char *ws_cutracer_validate(const char *path, ws_cutracer_syntax syntax, const ws_open_options *options,
                                  ws_error *error);
/* As `warpsight compare --json`. The record counts match if they differ by at most `tolerance` of the larger. */
WS_API char *ws_cutracer_compare(const char *text_path, const char *ndjson_path, double tolerance,
                                 const ws_open_options *options, ws_error *error);
/* Counts records by type, and distinct contexts and warps. Lines that cannot be parsed are passed over. */
WS_API char *ws_cutracer_statistics(const char *path, ws_cutracer_syntax syntax, const ws_open_options *options,
                                    ws_error *error);
/* The figures of `warpsight analyze warp-summary`, as the tables "totals" and "warps". */
WS_API ws_result *ws_cutracer_warp_summary(ws_trace *trace, ws_error *error);

/* A JSON Schema, as `warpsight validate --print-schema NAME` gives it. */
WS_API char *ws_cutracer_schema(const char *name, ws_error *error);
/* Checks one JSON value against such a schema. Gives a list of [dotted path, message], empty if it passes. */
WS_API char *ws_cutracer_check_record(const char *schema, const char *record, ws_error *error);

/* A file's text, whatever its compression, in pieces that may end anywhere. */
typedef struct ws_cutracer_text ws_cutracer_text;

WS_API ws_cutracer_text *ws_cutracer_text_open(const char *path, ws_error *error);
/* Valid until the next call. NULL at the end, where `error` is WS_ERROR_FORMAT once if the compression was damaged. */
WS_API const char *ws_cutracer_text_next(ws_cutracer_text *text, size_t *length, ws_error *error);
WS_API void ws_cutracer_text_close(ws_cutracer_text *text);

#ifdef __cplusplus
}
#endif

#endif
