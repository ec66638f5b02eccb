/* Tables, timeline events and instruction records as Arrow C streams. docs/python.md lists their columns.
 *
 * The caller releases the stream. Batches and schemas own their memory, and may outlive it.
 */
#ifndef WARPSIGHT_ARROW_H
#define WARPSIGHT_ARROW_H

#include "warpsight.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Apache Arrow's specification fixes these structs, and the guards that let any number of headers declare them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/* Shares are float64, addresses uint64, text utf8 and the rest int64. What is not available is null. The table's result
 * must outlive the stream. */
WS_API bool ws_table_export(const ws_table *table, struct ArrowArrayStream *stream, ws_error *error);

/* `rows` is "slices", "instants", "counters", "async_spans", "flows" or "allocations" for a timeline, and "records" for
 * an instruction trace. "slices_without_args" spares reading the arguments, which cost the most. Reading begins when
 * the first batch is asked for. The trace must outlive the stream. A timeline's streams may be read on any thread, also
 * while the trace is being analysed. */
WS_API bool ws_trace_export(ws_trace *trace, const char *rows, struct ArrowArrayStream *stream, ws_error *error);

/* For a stream of ws_trace_export: a result without tables, whose warnings are about what has been read so far. */
WS_API ws_result *ws_export_warnings(const struct ArrowArrayStream *stream, ws_error *error);

#ifdef __cplusplus
}
#endif

#endif
