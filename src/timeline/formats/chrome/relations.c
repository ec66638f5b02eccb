// What ties a slice to others. Only some analyses ask for it.
#include "timeline/formats/chrome/loading.h"
#include "timeline/operator_inputs.h"

static uint32_t track_named(const Event *event, Value pid, Value tid) {
    Builder *builder = event->builder;
    uint32_t own = builder_process_of(builder, event_label(event)->track),
             process = pid.kind ? event_name(event, pid) : builder->timeline.processes.items[own].id,
             thread = event_name(event, tid);
    if (process == NONE || thread == NONE) return NONE;
    return builder_track(builder, builder_text(builder, process), builder_text(builder, thread));
}

// The host's waits for an event have these args too, with no stream of their own.
static bool add_wait(const Event *event, uint32_t slice, uint64_t correlation, Value args) {
    Value stream = value_member(args, "stream");
    uint64_t awaited;
    if (!chrome_numeric_id(value_member(args, "wait_on_cuda_event_record_corr_id"), &awaited) ||
        correlation > INT64_MAX ||
        !text_is(builder_text(event->builder, event_label(event)->name), "Stream Wait Event"))
        return true;
    StreamWait wait = {correlation, awaited, slice, event_label(event)->track};
    if (value_is_string(stream)) wait.track = track_named(event, (Value){0}, stream);
    wait.awaited_track = track_named(event, value_member(args, "wait_on_pid"), value_member(args, "wait_on_stream"));
    return wait.track != NONE && wait.awaited_track != NONE && ARRAY_ADD(event->builder->timeline.waits, wait);
}

static int64_t count_in(Value args, const char *key) {
    int64_t count;
    return value_to_int(value_member(args, key), &count) && count >= 0 ? count : -1;
}

// Groups that were split from one another can share a name.
static uint32_t group_of(const Event *event, Value args) {
    Value name = value_member(args, "Process Group Name"), ranks = value_member(args, "Process Group Ranks");
    if (!name.kind) name = value_member(args, "Process Group ID");
    Buffer *key = &event->into->key;
    key->length = 0;
    buffer_text(key, value_inside(name));
    if (ranks.kind) buffer_format(key, "%s%.*s", name.kind ? " " : "", TEXT_ARGS(value_inside(ranks)));
    return key->failed ? NONE : builder_name(event->builder, buffer_view(key));
}

static int64_t sequence_or_peer(Value args) {
    Value name = value_member(args, "Collective name");
    return count_in(args, value_is(name, "send") ? "Dst Rank" : value_is(name, "recv") ? "Src Rank" : "Seq");
}

static bool add_collective(const Event *event, uint32_t slice, Value args) {
    Collective collective = {-1,
                             count_in(args, "Group size"),
                             {sequence_or_peer(args)},
                             slice,
                             event_name(event, value_member(args, "Collective name")),
                             group_of(event, args)};
    int64_t in = count_in(args, "In msg nelems"), out = count_in(args, "Out msg nelems"), bytes,
            size = element_size(value_inside(value_member(args, "dtype")));
    if (size && MAX(in, out) >= 0 && !__builtin_mul_overflow(MAX(in, out), size, &bytes)) collective.bytes = bytes;
    return collective.name != NONE && collective.group != NONE &&
           ARRAY_ADD(event->builder->timeline.collectives, collective);
}

bool chrome_add_launch(Builder *builder, const Record *fields, uint32_t slice, uint32_t kernel) {
    uint64_t grid[3];
    if (!value_to_uints(record_get(fields, ARG_GRID), grid, COUNT_OF(grid))) memset(grid, 0, sizeof grid);
    return builder_add_launch(builder, slice, kernel, grid);
}

bool chrome_add_relations(const Event *event, uint32_t slice, uint64_t correlation) {
    Value kernel = event_field(event, ARG_KERNEL);
    if (!chrome_add_launch(event->builder, event->fields, slice,
                           value_is_string(kernel) ? event_name(event, kernel) : NO_NAME))
        return false;
    if (record_has(event->fields, ARG_COLLECTIVE)) return add_collective(event, slice, event_args(event));
    return !record_has(event->fields, ARG_AWAITED_STREAM) || add_wait(event, slice, correlation, event_args(event));
}
