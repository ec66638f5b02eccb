#include "timeline/formats/xla/rules.h"

#include <inttypes.h>

int32_t xla_device_of_plane(Text plane) {
    const char *found = text_find(plane, "/device:");
    Text rest = text_between(found ? found : text_end(plane), text_end(plane));
    uint64_t number;
    return (text_skip(&rest, "/device:GPU:") || text_skip(&rest, "/device:TPU:")) &&
                   text_to_uint(text_take_digits(&rest, 10), 10, &number) && number <= INT32_MAX
               ? (int32_t)number
               : -1;
}

bool xla_is_host_plane(Text plane) {
    return text_find(plane, "/host:CPU") != NULL;
}

// CUPTI's tracer also puts the lives of allocations and the faults of unified memory on streams.
static bool is_work_of_stream(Text line, Text name) {
    if (text_find(line, "MemoryResidency") && text_starts(name, "Memory ")) return false;
    return !text_find(line, "UnifiedMemory") || text_starts(name, "UM_BYTES_TRANSFER");
}

// A TPU has no streams. Its operations are its work, less those that only hold others.
SliceKind xla_device_kind(Text plane, Text line, Text name) {
    if (text_starts(line, "Stream #")) return is_work_of_stream(line, name) ? SLICE_ACTIVITY : SLICE_PROFILER;
    if (!text_find(plane, "/device:TPU:") || !text_is(line, "XLA Ops")) return SLICE_PROFILER;
    text_skip(&name, "%");
    bool holds_others = (text_skip(&name, "while") || text_skip(&name, "conditional") || text_skip(&name, "call")) &&
                        (!name.length || name.data[0] == '.' || name.data[0] == ' ');
    return holds_others ? SLICE_PROFILER : SLICE_ACTIVITY;
}

// ROCm's tracer names copies as HIP does. On a TPU, "copy-done" is the wait for a transfer.
WorkClass xla_work(Text name) {
    static const char *const COPIES[] = {"Memcpy",     "Memset",     "CopyHostTo", "CopyDeviceTo",
                                         "FillBuffer", "copy-start", "copy-done",  "UM_BYTES_TRANSFER"};
    static const char *const COLLECTIVES[] = {"all-reduce",          "all-gather",     "all-to-all",
                                              "ragged-all-to-all",   "reduce-scatter", "collective-permute",
                                              "collective-broadcast"};
    text_skip(&name, "%");
    for (size_t i = 0; i < COUNT_OF(COPIES); i++)
        if (text_starts(name, COPIES[i])) return WORK_MEMORY;
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++)
        if (text_starts(name, COLLECTIVES[i])) return WORK_COMMUNICATION;
    return WORK_COMPUTE;
}

SliceKind xla_host_kind(Text name) {
    return text_starts(name, "$") ? SLICE_PYTHON : SLICE_RANGE;
}

Text xla_operation(Text hlo_op, Text tf_op) {
    return hlo_op.length ? hlo_op : tf_op.length && !text_starts(tf_op, "XlaModule") ? tf_op : TEXT("");
}

uint32_t xla_step_name(Builder *builder, Text name, int64_t number, Buffer *scratch) {
    scratch->length = 0;
    buffer_format(scratch, "#%" PRId64, number);
    if (buffer_seal(scratch) && text_ends(name, scratch->data)) return builder_name(builder, name);
    scratch->length = 0;
    buffer_text(scratch, name);
    buffer_format(scratch, "#%" PRId64, number);
    return scratch->failed ? NONE : builder_name(builder, buffer_view(scratch));
}

typedef struct Operation {
    uint32_t call, label; // the second is that of its first activity
    bool shares_call;
} Operation;

typedef struct Finder {
    Map calls;      // by correlation id
    Indexes firsts; // by call: its first operation, counted from 1
    Map others;     // operations, by call and name
    ARRAY(Operation) operations;
} Finder;

// Apart from correlation ids, which these must not pass for.
static uint64_t external_id(size_t operation) {
    return BIT(31) + operation;
}

static bool note_activity(Finder *finder, Timeline *timeline, SliceNumber row) {
    const Label *label = slice_label(timeline, row.slice);
    uint32_t call =
        label->kind == SLICE_ACTIVITY && label->stack != NO_NAME ? map_get(&finder->calls, row.number) : NONE;
    if (call == NONE) return true;
    uint32_t number = finder->firsts.items[call] - 1;
    bool is_other =
        number != NONE && timeline_label(timeline, finder->operations.items[number].label)->stack != label->stack;
    if (is_other) {
        finder->operations.items[number].shares_call = true;
        number = map_get(&finder->others, key_pair(call, label->stack));
    }
    if (number == NONE) {
        number = (uint32_t)finder->operations.count;
        if (!is_other) finder->firsts.items[call] = number + 1;
        if (!ARRAY_ADD(finder->operations, (Operation){call, timeline->slices.label.items[row.slice], is_other}) ||
            (is_other && !map_put(&finder->others, key_pair(call, label->stack), number)))
            return false;
    }
    return ARRAY_ADD(timeline->external_ids, (SliceNumber){external_id(number), row.slice});
}

// The operations of a graph share one launch, and none of them has its time.
static bool add_operator(Builder *builder, const Finder *finder, size_t number, uint32_t category) {
    Timeline *timeline = &builder->timeline;
    Operation operation = finder->operations.items[number];
    const Label *work = timeline_label(timeline, operation.label);
    uint32_t call = operation.call,
             label = builder_slice_label(builder, (Label){work->stack, category, slice_track(timeline, call),
                                                          work->location, .kind = SLICE_OPERATOR});
    int64_t duration = operation.shares_call ? 0 : slice_duration(timeline, call);
    uint32_t slice = builder_add_slice(
        builder, (Slice){slice_start(timeline, call), duration, NO_ID, slice_record(timeline, call), label});
    return slice != NONE && ARRAY_ADD(timeline->external_ids, (SliceNumber){external_id(number), slice});
}

bool xla_add_operators(Builder *builder, const char *category) {
    Timeline *timeline = &builder->timeline;
    const SliceNumbers *ids = &timeline->correlations;
    Finder finder = {0};
    uint32_t category_name = builder_name(builder, text_of(category));
    bool ok = category_name != NONE, is_ours = !timeline->external_ids.count;
    ok = ok && map_reserve(&finder.calls, ids->count / 2) && ARRAY_EXTEND(finder.firsts, slice_count(timeline));
    for (size_t i = ids->count; ok && is_ours && i--;)
        if (slice_kind(timeline, ids->items[i].slice) == SLICE_API_CALL && ids->items[i].number != NO_ID &&
            slice_is_placed(timeline, ids->items[i].slice))
            ok = map_put(&finder.calls, ids->items[i].number, ids->items[i].slice);
    for (size_t i = 0; ok && finder.calls.count && i < ids->count; i++)
        ok = note_activity(&finder, timeline, ids->items[i]);
    for (size_t i = 0; ok && i < finder.operations.count; i++)
        ok = add_operator(builder, &finder, i, category_name);
    for (Label *label = timeline->labels.items; label < timeline->labels.items + timeline->labels.count; label++)
        if (label->kind == SLICE_ACTIVITY) label->stack = label->location = NO_NAME;
    map_free(&finder.calls);
    map_free(&finder.others);
    ARRAY_FREE(finder.firsts);
    ARRAY_FREE(finder.operations);
    return ok;
}
