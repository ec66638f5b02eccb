// What the parts of the Chrome loader share. Functions give false, or NONE, if memory is short.
#pragma once

#include "timeline/formats/chrome/document.h"
#include "timeline/formats/chrome/known_labels.h"
#include "timeline/formats/chrome/usual_events.h"
#include "timeline/segment.h"

// Signs of who wrote the trace, the most telling first.
typedef enum Clue {
    CLUE_ASCEND,
    CLUE_MTIA,
    CLUE_RPD,
    CLUE_XLA,
    CLUE_ONNX,
    CLUE_KINETO,
    CLUE_PROTON,
    CLUE_CLANG,
    CLUES
} Clue;

// What a label's name or category calls for, beyond what its phase does.
enum {
    ROLE_ALLOC = 1,
    ROLE_FREE = 2,
    ROLE_ALLOCATOR = 4,
    ROLE_EXHAUSTED = 8,
    ROLE_LAUNCH_FLOW = 16,
    ROLE_INSTANT = 32
};

// What a worker has made of one piece.
typedef struct ChromeSegment {
    Segment segment;
    uint64_t first_event; // the first record that has a phase, or NO_RECORD
    uint64_t clues;
    bool has_addressed_allocation;
    Buffer scratch, key;
    uint32_t last_label, last_roles; // of the last event that chrome_add_event found a known label for
    KnownLabel known[KNOWN_LABELS];
    UsualEvents usual;
} ChromeSegment;

// An event that is being added to a segment.
typedef struct Event {
    ChromeSegment *into;
    Builder *builder; // that segment's
    Record *fields;
    Value source;
    int64_t time; // or NO_TIME
    uint64_t record;
    uint32_t label, roles;
    char phase;
} Event;

static inline Value event_field(const Event *event, unsigned slot) {
    return record_get(event->fields, slot);
}

static inline Value event_args(const Event *event) {
    return value_member(event->source, "args");
}

static inline const Label *event_label(const Event *event) {
    return timeline_label(&event->builder->timeline, event->label);
}

// A null or absent value is NO_NAME.
static inline uint32_t chrome_name(Builder *builder, Value value, Buffer *scratch) {
    Text text = chrome_text(value, scratch);
    return scratch->failed ? NONE : builder_name(builder, text);
}

static inline uint32_t event_name(const Event *event, Value value) {
    return chrome_name(event->builder, value, &event->into->scratch);
}

// `*id` is NO_ID for a null or absent value.
ALWAYS_INLINE bool event_id(const Event *event, Value value, uint64_t *id) {
    if (LIKELY(chrome_numeric_id(value, id))) return true;
    uint32_t name = value.kind > VALUE_NULL ? event_name(event, value) : NO_NAME;
    *id = value.kind > VALUE_NULL ? id_of_name(name) : NO_ID;
    return name != NONE;
}

// -1 unless its args name one.
ALWAYS_INLINE int32_t chrome_device_id(const Record *fields) {
    Value device = record_get(fields, ARG_DEVICE);
    int64_t id;
    return device.kind && value_to_int(device, &id) && id >= 0 && id <= INT32_MAX ? (int32_t)id : -1;
}

// The size of the slice that was added last, and what links it to its launches and its backward pass.
ALWAYS_INLINE bool chrome_add_numbers(Builder *builder, const Record *fields, uint32_t slice) {
    Timeline *timeline = &builder->timeline;
    uint64_t bytes, id, number, forward_thread = 0;
    if (UNLIKELY(record_has(fields, ARG_BYTES)) && value_to_uint(fields->values[ARG_BYTES], &bytes) &&
        !builder_add_size(builder, slice, bytes))
        return false;
    if (!(builder->needs & NEEDS_SEQUENCES)) return true;
    if (value_to_uint(record_get(fields, ARG_EXTERNAL_ID), &id) && id && id != NO_ID &&
        !ARRAY_ADD(timeline->external_ids, (SliceNumber){id, slice}))
        return false;
    if (!value_to_uint(record_get(fields, ARG_SEQUENCE), &number)) return true;
    value_to_uint(record_get(fields, ARG_FORWARD_THREAD), &forward_thread);
    return ARRAY_ADD(timeline->sequences, (Sequence){number, slice, forward_thread != 0});
}

// What the whole of a trace is built in, on the ordered thread.
typedef struct Loader {
    Assembly assembly;
    Builder *builder;
    uint64_t clues;
    uint64_t dropped;      // noted at the end, so that its position does not go by where a piece ends
    Map device_properties; // names, by process, or NONE for all, and id
    uint32_t only_model;   // the properties of the first of ROCm's devices; NONE once one differs
    Buffer scratch;
    bool has_event, has_addressed_allocation, is_piece;
} Loader;

// load.c. Events that another format is translated to, in shares that any thread may make. `add` gives a share's events
// to one of the next two.
typedef struct ChromeFeed {
    void *context;
    size_t shares;
    bool (*add)(void *context, size_t share, ChromeSegment *segment, ChromeWorker *worker);
    Value root; // an object with the members
} ChromeFeed;

bool chrome_load_feed(ChromeFeed feed, const ReadOptions *options, Builder *builder, ws_error *error);

// phases.c: what every event has, and the commonest phases.
#define LABELLING_ARGS                                                                                                 \
    (BIT(ARG_DEVICE) | BIT(ARG_KERNELS) | BIT(ARG_DESC) | BIT(ARG_CALL_STACK) | BIT(ARG_LOCATION) |                    \
     BIT(ARG_PYTHON_STACK) | BIT(ARG_INPUT_DIMS) | BIT(ARG_FOREIGN))
#define RELATING_ARGS (BIT(ARG_AWAITED_STREAM) | BIT(ARG_COLLECTIVE) | BIT(ARG_GRID) | BIT(ARG_KERNEL))
bool chrome_add_event(void *segment, ChromeWorker *worker, Value element);
// For a reader of another format that has the fields of a slice, and no text. They must need no more than that.
#define ARGS_THAT_NEED_TEXT (BIT(ARG_AWAITED_STREAM) | BIT(ARG_COLLECTIVE) | BIT(ARG_FOREIGN))
bool chrome_name_needs_text(Text name, Text category);
bool chrome_add_bare_slice(ChromeSegment *segment, Record *fields, int64_t start, int64_t duration);

// points.c: instants, counters, flows and async marks.
bool chrome_add_instant(const Event *event);
bool chrome_add_counters(const Event *event);
bool chrome_add_bound_flow(const Event *event);
bool chrome_add_async_mark(const Event *event);
bool chrome_find_gpu_uses(Builder *builder);

// metadata.c: events that name tracks, and the members of the root object.
bool chrome_add_metadata(const Event *event);
bool chrome_add_member(Loader *loader, const ChromeMember *member);
bool chrome_apply_metadata(Loader *loader);

// relations.c: waits between streams, and collectives.
// `kernel` is a name.
bool chrome_add_launch(Builder *builder, const Record *fields, uint32_t slice, uint32_t kernel);
bool chrome_add_relations(const Event *event, uint32_t slice, uint64_t correlation);

// memory.c: PyTorch's "[memory]" instants, and events of any phase called "alloc" or "free".
bool chrome_add_allocator_event(const Event *event, bool *is_one);
bool chrome_add_alloc_or_free(const Event *event);
void chrome_finish_allocations(Loader *loader);

// foreign.c: JAX, TensorFlow, ONNX Runtime and rocprofv3. The kind that the label gets is only a hint to producers.c.
void chrome_label_foreign(Event *event, Label *label);
bool chrome_link_onnx_kernels(Builder *builder);

// rocm.c. These come once slices have their kinds.
bool chrome_move_rpd_arrows(Builder *builder);
void chrome_renumber_rocm_agents(Builder *builder);

// checks.c: the format's rules, for `lint`.
bool chrome_check_fields(const Event *event);
bool chrome_check_time_order(Builder *builder);

// producers.c: what the slices of each producer mean.
bool chrome_apply_producer_rules(Loader *loader);
// For events whose args name no device.
int32_t chrome_device_of_process(const Builder *builder, uint32_t index, bool is_classed_by_name);
