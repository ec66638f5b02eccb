// Producers that say in an event's args what others say by its category, track or name.
#include "base/sort.h"
#include "timeline/formats/chrome/loading.h"
#include "timeline/formats/rocprof/events.h"
#include "timeline/formats/xla/rules.h"

#define NODE_SUFFIX "_kernel_time"

typedef struct ForeignArgs {
    Value step, hlo_op, tf_op, path, correlation, op_name, stream, rocprof_id;
} ForeignArgs;

static ForeignArgs read_args(const Event *event) {
    ForeignArgs args = {0};
    Value key, value;
    for (Cursor members = cursor_of_object(event_args(event)); cursor_member(&members, &key, &value);) {
        if (value_is(key, "step_num")) args.step = value;
        if (value_is(key, "hlo_op")) args.hlo_op = value;
        if (value_is(key, "tf_op")) args.tf_op = value;
        if (value_is(key, "name")) args.path = value;
        // NVTX ranges have the id 0, which no call has.
        if (value_is(key, "correlation_id") && !text_is(value_inside(value), "0")) args.correlation = value;
        if (value_is(key, "op_name")) args.op_name = value;
        if (value_is(key, "stream")) args.stream = value;
        if (value_is(key, "corr_id")) args.rocprof_id = value;
    }
    return args;
}

static void correlate(Event *event, Value id) {
    if (!id.kind || record_has(event->fields, ARG_CORRELATION)) return;
    event->fields->values[ARG_CORRELATION] = id;
    event->fields->present |= BIT(ARG_CORRELATION);
}

static void label_xla(Event *event, const ForeignArgs *args, Label *label) {
    correlate(event, args->correlation);
    label->kind = args->correlation.kind ? SLICE_API_CALL : args->hlo_op.kind ? SLICE_OPERATOR : SLICE_OTHER;
    if (!args->correlation.kind || !xla_operation(value_inside(args->hlo_op), value_inside(args->tf_op)).length) return;
    label->stack = event_name(event, value_inside(args->hlo_op).length ? args->hlo_op : args->tf_op);
    if (args->path.kind && text_find(value_inside(args->path), "/")) label->location = event_name(event, args->path);
}

// A node is named after its place in the graph, and its fences are events of their own.
static void label_onnx_node(const Event *event, const ForeignArgs *args, Label *label) {
    Text name = builder_text(event->builder, label->name);
    if (text_ends(name, "_fence_before") || text_ends(name, "_fence_after")) return;
    if (text_ends(name, NODE_SUFFIX))
        label->location = builder_name(event->builder, (Text){name.data, name.length - strlen(NODE_SUFFIX)});
    label->name = event_name(event, args->op_name);
    label->kind = SLICE_OPERATOR;
}

// All have the thread -1.
static void label_onnx_kernel(const Event *event, const ForeignArgs *args, Label *label) {
    Builder *builder = event->builder;
    Buffer *stream = &event->into->key;
    stream->length = 0;
    buffer_format(stream, "stream %.*s", TEXT_ARGS(value_inside(args->stream)));
    uint32_t pid = builder->timeline.processes.items[builder_process_of(builder, label->track)].id;
    label->track = stream->failed ? NONE : builder_track(builder, builder_text(builder, pid), buffer_view(stream));
    label->device_id = MAX(label->device_id, 0);
    label->stack = event_name(event, args->op_name);
    label->kind = SLICE_ACTIVITY;
}

// An agent reads 2, "Agent-2" or "GPU-2". One track can hold the work of several, so each gets its own.
static void label_rocprof_work(const Event *event, Value args, bool is_copy, Label *label) {
    Builder *builder = event->builder;
    Text name = builder_text(builder, label->name);
    Text agent = value_inside(value_member(args, !is_copy                     ? "agent"
                                                 : text_ends(name, "TO_HOST") ? "src_agent"
                                                                              : "dst_agent"));
    while (agent.length && !is_digit(agent.data[0]))
        agent = text_from(agent, 1);
    uint64_t device = 0, stream = 0;
    label->device_id = text_to_uint(agent, 10, &device) ? (int32_t)(device & INT32_MAX) : 0;
    label->name = builder_name(builder, is_copy ? text_of(rocprof_copy_name(name)) : rocprof_plain_symbol(name));
    Buffer *ids = &event->into->key;
    ids->length = 0;
    buffer_format(ids, "GPU %d", label->device_id);
    size_t pid_length = ids->length;
    bool has_stream = value_to_uint(value_member(args, "stream_ID"), &stream) && stream;
    buffer_string(ids, has_stream ? "stream " : is_copy ? "copies" : "queue ");
    if (has_stream || !is_copy) buffer_text(ids, value_inside(value_member(args, has_stream ? "stream_ID" : "queue")));
    label->track = ids->failed
                       ? NONE
                       : builder_track(builder, (Text){ids->data, pid_length}, text_from(buffer_view(ids), pid_length));
}

// What rocprofv3 writes for Perfetto gets the categories that its other formats do. A copy may have those already.
static void label_rocprof(Event *event, Value id, Text category, Label *label) {
    enum { DISPATCH, COPY };
    static const char *const CATEGORIES[][2] = {{"kernel_dispatch", "kernel"},
                                                {"memory_copy", "gpu_memcpy"},
                                                {"marker_api", "user_annotation"},
                                                {"hip_api", "cuda_runtime"},
                                                {"hsa_api", "cuda_driver"}};
    for (size_t kind = 0; kind < COUNT_OF(CATEGORIES); kind++) {
        bool is_original = text_is(category, CATEGORIES[kind][0]);
        if ((is_original || text_is(category, CATEGORIES[kind][1])) && !text_is(value_source(id), "0"))
            correlate(event, id);
        if (!is_original || (kind == COPY && text_ends(builder_text(event->builder, label->name), "HOST_TO_HOST")))
            continue;
        label->category = builder_name(event->builder, text_of(CATEGORIES[kind][1]));
        if (kind <= COPY) label_rocprof_work(event, event_args(event), kind == COPY, label);
    }
}

void chrome_label_foreign(Event *event, Label *label) {
    ForeignArgs args = read_args(event);
    Text category = builder_text(event->builder, label->category);
    bool is_node = text_is(category, "Node") && value_is_string(args.op_name);
    bool is_kernel = text_is(category, "Kernel") && value_is_string(args.stream);
    int64_t step;
    if (is_node || is_kernel) {
        event->into->clues |= BIT(CLUE_ONNX);
        (is_node ? label_onnx_node : label_onnx_kernel)(event, &args, label);
    } else if (value_to_int(args.step, &step) && (!category.length || text_is(category, "user_annotation"))) {
        label->name = xla_step_name(event->builder, builder_text(event->builder, label->name), step, &event->into->key);
        label->kind = SLICE_STEP;
    } else if (args.rocprof_id.kind) {
        label_rocprof(event, args.rocprof_id, category, label);
    } else if (!category.length) {
        label_xla(event, &args, label);
    }
}

// ONNX Runtime writes a node's kernels after it. A copy in another order has them after it in time.
bool chrome_link_onnx_kernels(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    Map latest = {0}; // nodes, by their operator
    KeyedArray order = {0};
    Indexes owners = {0};
    bool ok = timeline->external_ids.count || ARRAY_EXTEND(owners, slice_count(timeline));
    for (uint32_t slice = 0; ok && slice < owners.count; slice++)
        if (slice_kind(timeline, slice) == SLICE_OPERATOR || slice_kind(timeline, slice) == SLICE_ACTIVITY)
            ok = ARRAY_ADD(order, (Keyed){slice_start(timeline, slice), slice});
    size_t changes = 0;
    for (size_t i = 1; i < order.count; i++)
        changes += slice_kind(timeline, order.items[i].index) != slice_kind(timeline, order.items[i - 1].index);
    ok = ok && (changes > 1 || sort_keyed(&order));
    for (size_t i = 0; ok && owners.items && i < order.count; i++) {
        uint32_t slice = order.items[i].index;
        const Label *label = slice_label(timeline, slice);
        if (label->kind == SLICE_OPERATOR) ok = map_put(&latest, label->name, slice);
        owners.items[slice] = (label->kind == SLICE_OPERATOR ? slice : map_get(&latest, label->stack)) + 1;
    }
    for (uint32_t slice = 0; ok && slice < owners.count; slice++)
        ok = !owners.items[slice] || ARRAY_ADD(timeline->external_ids, (SliceNumber){owners.items[slice], slice});
    for (Label *label = timeline->labels.items; label < timeline->labels.items + timeline->labels.count; label++)
        if (label->kind == SLICE_ACTIVITY) label->stack = NO_NAME;
    map_free(&latest);
    ARRAY_FREE(order);
    ARRAY_FREE(owners);
    return ok;
}
