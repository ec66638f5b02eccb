// XSpace, the protobuf of JAX's and TensorFlow's profiler: planes hold lines, and lines hold events. A plane's names
// come after its events, so the file is read whole.
#include <inttypes.h>

#include "timeline/formats/readers.h"
#include "timeline/formats/vocabulary.h"
#include "timeline/formats/xla/rules.h"
#include "timeline/formats/xla/stats.h"
#include "json/emit.h"

enum {
    SPACE_PLANE = BYTES_FIELD(1),
    SPACE_ERROR = BYTES_FIELD(2),
    SPACE_WARNING = BYTES_FIELD(3),
    PLANE_ID = VARINT_FIELD(1),
    PLANE_NAME = BYTES_FIELD(2),
    PLANE_LINE = BYTES_FIELD(3),
    PLANE_EVENT_TYPE = BYTES_FIELD(4),
    PLANE_STAT_NAME = BYTES_FIELD(5),
    PLANE_STAT = BYTES_FIELD(6),
    ENTRY_KEY = VARINT_FIELD(1),
    ENTRY_VALUE = BYTES_FIELD(2),
    TYPE_NAME = BYTES_FIELD(2), // of a stat too
    TYPE_SHOWN_NAME = BYTES_FIELD(4),
    TYPE_STAT = BYTES_FIELD(5),
    LINE_ID = VARINT_FIELD(1),
    LINE_NAME = BYTES_FIELD(2),
    LINE_TIME = VARINT_FIELD(3),
    LINE_EVENT = BYTES_FIELD(4),
    LINE_SHOWN_ID = VARINT_FIELD(10),
    LINE_SHOWN_NAME = BYTES_FIELD(11),
    EVENT_TYPE = VARINT_FIELD(1),
    EVENT_OFFSET = VARINT_FIELD(2), // picoseconds, as is the next
    EVENT_DURATION = VARINT_FIELD(3),
    EVENT_STAT = BYTES_FIELD(4),
    EVENT_OCCURRENCES = VARINT_FIELD(5),
};

// What the events of one name share.
typedef struct EventType {
    Text message;
    uint32_t name;
    bool has_stats, has_long_name;
    // The last label that it had, and what that went by.
    uint32_t label, track;
    unsigned present;
    const char *operation, *path, *copy;
} EventType;

typedef struct Plane {
    Text name;
    int32_t device; // or -1
    StatNames stat_names;
    Map type_index;
    ARRAY(EventType) types;
} Plane;

typedef struct Line {
    Text name;
    uint32_t track;
    int64_t time;
} Line;

typedef struct Space {
    Builder *builder;
    Timeline *timeline; // the builder's
    Text file;
    int64_t start_time, latest_line;
    uint64_t dropped; // events, as the profiler says
    Buffer scratch, arguments, remark;
    bool failed; // memory was short
} Space;

bool xplane_recognize(const Reading *reading) {
    enum { LONGEST_NAME = 200 };
    Wire space = wire_of(reading->head);
    wire_next(&space);
    if (space.tag != SPACE_PLANE) return false;
    Wire plane = wire_of(space.bytes);
    if (!wire_next(&plane) || (plane.tag == PLANE_ID && !wire_next(&plane))) return false;
    if (plane.tag != PLANE_NAME || !plane.bytes.length || plane.bytes.length > LONGEST_NAME) return false;
    for (size_t i = 0; i < plane.bytes.length; i++)
        if ((uint8_t)plane.bytes.data[i] < ' ') return false;
    return true;
}

static void note(Space *space, DamageKind kind, const char *at) {
    damage_note(&space->timeline->damage, kind, AT_BYTE, (uint64_t)(at - space->file.data));
}

// The file's cut shows in each message that it goes through, and is noted once.
static void note_fault(Space *space, const Wire *wire) {
    if (wire->fault && (wire->fault != WIRE_CUT || wire->end != text_end(space->file)))
        note(space, DAMAGE_JUNK, wire->at);
    else if (wire->fault && !(space->timeline->damage.kinds & BIT(DAMAGE_CUT)))
        note(space, DAMAGE_CUT, wire->at);
}

// Also gives what there is of a last field that is cut.
static bool next_part(Wire *wire) {
    return !wire->fault && (wire_next(wire) || (wire->fault == WIRE_CUT && wire->tag));
}

static uint32_t name_of(Space *space, Text text) {
    uint32_t name = space->scratch.failed ? NONE : builder_name(space->builder, text.data ? text : TEXT(""));
    space->failed |= name == NONE;
    return name == NONE ? NO_NAME : name;
}

static EventType *add_type(Space *space, Plane *plane, uint64_t id, Text message) {
    Text name = wire_bytes(message, TYPE_NAME), shown = wire_bytes(message, TYPE_SHOWN_NAME);
    if (!message.data) {
        space->scratch.length = 0;
        buffer_format(&space->scratch, "(unnamed event %" PRIu64 ")", id);
        name = buffer_view(&space->scratch);
    }
    EventType type = {message, name_of(space, shown.length ? shown : name), wire_bytes(message, TYPE_STAT).data != NULL,
                      shown.length && name.length && !text_equal(shown, name), .track = NONE};
    space->failed |= !map_put(&plane->type_index, id, (uint32_t)plane->types.count) || !ARRAY_ADD(plane->types, type);
    return space->failed ? NULL : &plane->types.items[plane->types.count - 1];
}

static const char *category_of(const Label *label, Text name) {
    switch (label->kind) {
    case SLICE_ACTIVITY:
        return label->work != WORK_MEMORY                                 ? "kernel"
               : text_starts(name, "Memset") || text_starts(name, "Fill") ? "gpu_memset"
                                                                          : "gpu_memcpy";
    case SLICE_PROFILER: return DERIVED_LINE_CATEGORY;
    case SLICE_API_CALL: return "cuda_runtime";
    case SLICE_OPERATOR: return "cpu_op";
    case SLICE_PYTHON: return "python_function";
    default: return "user_annotation";
    }
}

static uint32_t make_label(Space *space, const Plane *plane, const Line *line, uint32_t name, const Stats *stats) {
    Text text = builder_text(space->builder, name), path = stats_text(stats, STAT_OP_PATH);
    Label label = {name, .track = line->track, .device_id = plane->device};
    // An instruction can have any name, such as "psum.7". A TPU also says what it does.
    Text does = stats_text(stats, STAT_HLO_CATEGORY).length ? stats_text(stats, STAT_HLO_CATEGORY) : text;
    int64_t step;
    if (plane->device >= 0) {
        label.kind = (uint8_t)xla_device_kind(plane->name, line->name, does);
        // One record of overhead gives a stream this name. Its work still has correlation ids.
        if (stats_have(stats, STAT_CORRELATION) && text_is(line->name, "CUPTI overhead")) label.kind = SLICE_ACTIVITY;
    } else if (stats_number(stats, STAT_STEP, &step)) {
        label.kind = SLICE_STEP;
        label.name = xla_step_name(space->builder, text, step, &space->scratch);
    } else {
        label.kind = (uint8_t)(stats_have(stats, STAT_CORRELATION) ? SLICE_API_CALL
                               : stats_have(stats, STAT_HLO_OP)    ? SLICE_OPERATOR
                                                                   : xla_host_kind(text));
    }
    if (label.kind == SLICE_ACTIVITY) {
        label.work = (uint8_t)xla_work(xla_work(text) == WORK_COMPUTE ? does : text);
        label.stack = name_of(space, xla_operation(stats_text(stats, STAT_HLO_OP), stats_text(stats, STAT_TF_OP)));
        if (label.stack != NO_NAME && text_find(path, "/")) label.location = name_of(space, path);
    }
    label.category = name_of(space, text_of(category_of(&label, text)));
    space->scratch.length = 0;
    if (label.work == WORK_MEMORY && stats_write_copy_name(stats, text, &space->scratch))
        label.name = name_of(space, buffer_view(&space->scratch));
    return builder_slice_label(space->builder, label);
}

// Texts are mostly references, which are equal where their addresses are.
static uint32_t label_of(Space *space, const Plane *plane, const Line *line, EventType *type, const Stats *stats) {
    const char *operation = stats_text(stats, stats_have(stats, STAT_HLO_OP) ? STAT_HLO_OP : STAT_TF_OP).data,
               *path = stats_text(stats, STAT_OP_PATH).data, *copy = stats_text(stats, STAT_COPY_DETAILS).data;
    if (type->track != line->track || type->present != stats->present || stats_have(stats, STAT_STEP) ||
        (plane->device >= 0 && (type->operation != operation || type->path != path || type->copy != copy)))
        *type = (EventType){type->message,
                            type->name,
                            type->has_stats,
                            type->has_long_name,
                            make_label(space, plane, line, type->name, stats),
                            line->track,
                            stats->present,
                            operation,
                            path,
                            copy};
    return type->label;
}

static Text members_of(Space *space) {
    Text members = buffer_view(&space->arguments);
    members.length -= members.length > 0;
    space->failed |= space->arguments.failed;
    return members;
}

static void add_arguments_of_type(const Plane *plane, const EventType *type, Stats *stats, Buffer *arguments) {
    for (Wire wire = wire_of(type->message); type->has_stats && wire_next(&wire);)
        if (wire.tag == TYPE_STAT) stats_read(stats, &plane->stat_names, wire.bytes, arguments);
    if (!arguments) return;
    stats_write_details(stats, arguments);
    if (!type->has_long_name) return;
    buffer_string(arguments, "\"long_name\":");
    emit_string(arguments, wire_bytes(type->message, TYPE_NAME));
    buffer_char(arguments, ',');
}

// Both ends are rounded down, so that events nest as they did.
static void place(Space *space, const Line *line, int64_t offset, int64_t duration, Slice *slice) {
    Damage *damage = &space->timeline->damage;
    int64_t end;
    if (__builtin_add_overflow(offset, duration, &end)) end = duration;
    slice->start = line->time + offset / 1000;
    slice->duration = duration < 0 ? -1 : end / 1000 - offset / 1000;
    if (slice->start < -TIME_LIMIT || slice->start > TIME_LIMIT) {
        damage_note(damage, DAMAGE_NO_TIME, AT_EVENT, slice->record);
        slice->start = NO_TIME;
    }
    slice->duration = usable_duration(damage, slice->start, slice->duration, slice->record);
}

static void read_event(Space *space, Plane *plane, const Line *line, Text message) {
    Buffer *arguments = space->builder->needs & NEEDS_ARGUMENTS ? &space->arguments : NULL;
    Stats stats;
    stats.present = 0;
    space->arguments.length = 0;
    uint64_t id = 0, offset = 0, duration = 0;
    bool is_sound = true, is_sum = false;
    Wire wire = wire_of(message);
    while (wire_next(&wire)) {
        if (wire.tag == EVENT_STAT) is_sound &= stats_read(&stats, &plane->stat_names, wire.bytes, arguments);
        if (wire.tag == EVENT_TYPE) id = wire.value;
        if (wire.tag == EVENT_OFFSET) offset = wire.value;
        if (wire.tag == EVENT_DURATION) duration = wire.value;
        is_sum |= wire.tag == EVENT_OCCURRENCES;
    }
    if (UNLIKELY(wire.fault || !is_sound)) {
        note(space, DAMAGE_JUNK, message.data);
        return;
    }
    uint32_t index = map_get(&plane->type_index, id);
    if (UNLIKELY(index == NONE)) note(space, DAMAGE_NO_NAME, message.data);
    EventType *type = index != NONE ? &plane->types.items[index] : add_type(space, plane, id, (Text){0});
    if (!type) return;
    if (type->has_stats || arguments) add_arguments_of_type(plane, type, &stats, arguments);
    Slice slice = {.correlation = NO_ID,
                   .record = space->timeline->facts.records++,
                   .label = label_of(space, plane, line, type, &stats)};
    int64_t number;
    if (stats_number(&stats, STAT_CORRELATION, &number) && number >= 0) slice.correlation = (uint64_t)number;
    place(space, line, (int64_t)offset, (int64_t)duration, &slice);
    if (is_sum) slice.start = NO_TIME;
    uint32_t row = builder_add_slice(space->builder, slice);
    space->failed |= row == NONE;
    if (row != NONE && plane->device >= 0 && stats_have(&stats, STAT_COPY_DETAILS))
        space->failed |= !builder_add_size(space->builder, row, (uint64_t)stats_bytes(&stats));
    uint64_t grid[3];
    if (row != NONE && space->builder->needs & NEEDS_DETAILS && stats_grid(&stats, grid))
        space->failed |= !builder_add_launch(space->builder, row, NO_NAME, grid);
    if (row != NONE && arguments)
        space->failed |= !builder_add_arguments(space->builder, TEXTS_OF_SLICES, row, members_of(space));
}

static void read_line(Space *space, Plane *plane, Text message) {
    Line line = {TEXT("")};
    Text shown = {0};
    uint64_t id = 0, shown_id = 0;
    for (Wire wire = wire_of(message); wire_next(&wire);) {
        if (wire.tag == LINE_ID) id = wire.value;
        if (wire.tag == LINE_SHOWN_ID) shown_id = wire.value;
        if (wire.tag == LINE_NAME) line.name = wire.bytes;
        if (wire.tag == LINE_SHOWN_NAME) shown = wire.bytes;
        if (wire.tag == LINE_TIME) line.time = MAX(MIN((int64_t)wire.value, TIME_LIMIT + 1), -TIME_LIMIT - 1);
    }
    space->latest_line = MAX(space->latest_line, line.time);
    space->scratch.length = 0;
    buffer_int(&space->scratch, (int64_t)(id ? id : shown_id));
    line.track =
        space->scratch.failed ? NONE : builder_track(space->builder, plane->name, buffer_view(&space->scratch));
    if ((space->failed |= line.track == NONE)) return;
    Track *track = &space->timeline->tracks.items[line.track];
    track->name = name_of(space, shown.length ? shown : line.name);
    space->timeline->processes.items[track->process].name = name_of(space, plane->name);
    Wire wire = wire_of(message);
    while (!space->failed && wire_next(&wire))
        if (wire.tag == LINE_EVENT) read_event(space, plane, &line, wire.bytes);
    note_fault(space, &wire);
}

// Its own stats have been read, as the arguments in hand.
static void describe_device(Space *space, const Plane *plane, const Stats *stats) {
    Builder *builder = space->builder;
    const Symbol *id = symbols_find(&builder->names, plane->name);
    uint32_t process = id ? map_get(&builder->process_index, id->id) : NONE;
    bool has_work = false;
    for (size_t i = 0; process != NONE && i < plane->types.count; i++)
        has_work |= plane->types.items[i].track != NONE;
    if (!has_work) return;
    Text name = stats_text(stats, STAT_DEVICE_NAME), members = members_of(space);
    space->scratch.length = 0;
    buffer_format(&space->scratch, "{%.*s%s\"id\":%" PRId32 ",\"name\":", TEXT_ARGS(members), members.length ? "," : "",
                  plane->device);
    emit_string(&space->scratch, name);
    buffer_char(&space->scratch, '}');
    uint32_t index = builder_device(builder, process, plane->device);
    if ((space->failed |= index == NONE)) return;
    space->timeline->devices.items[index].properties = name_of(space, buffer_view(&space->scratch));
    space->timeline->devices.items[index].name = name_of(space, name);
}

static void read_names(Space *space, Plane *plane, Text message) {
    for (Wire wire = wire_of(message); !space->failed && wire_next(&wire);) {
        if (wire.tag == PLANE_NAME) plane->name = wire.bytes;
        if (wire.tag != PLANE_EVENT_TYPE && wire.tag != PLANE_STAT_NAME) continue;
        uint64_t id = wire_number(wire.bytes, ENTRY_KEY);
        Text value = wire_bytes(wire.bytes, ENTRY_VALUE);
        if (!value.data)
            note(space, DAMAGE_JUNK, wire.bytes.data);
        else if (wire.tag == PLANE_EVENT_TYPE)
            add_type(space, plane, id, value);
        else
            space->failed |= !stat_names_add(&plane->stat_names, id, wire_bytes(value, TYPE_NAME));
    }
}

static void add_dropped(Space *space, uint64_t count) {
    space->dropped += MIN(count, (uint64_t)UINT32_MAX);
}

static void read_plane(Space *space, Text message) {
    Plane plane = {TEXT("")};
    read_names(space, &plane, message);
    plane.device = xla_device_of_plane(plane.name);
    Wire wire = wire_of(message);
    while (!space->failed && next_part(&wire))
        if (wire.tag == PLANE_LINE) read_line(space, &plane, wire.bytes);
    note_fault(space, &wire);
    Stats stats = {0};
    space->arguments.length = 0;
    for (wire = wire_of(message); wire_next(&wire);)
        if (wire.tag == PLANE_STAT) stats_read(&stats, &plane.stat_names, wire.bytes, &space->arguments);
    stats_number(&stats, STAT_START_TIME, &space->start_time);
    int64_t dropped;
    if (stats_number(&stats, STAT_DROPPED, &dropped) && dropped > 0) add_dropped(space, (uint64_t)dropped);
    if (plane.device >= 0 && !space->failed) describe_device(space, &plane, &stats);
    stat_names_free(&plane.stat_names);
    map_free(&plane.type_index);
    ARRAY_FREE(plane.types);
}

// A warning gives a count before each reason.
static void count_dropped(Space *space, Text warning) {
    uint64_t count;
    for (Text word; text_split(&warning, ' ', &word);)
        if (text_starts(warning, "events dropped because") && text_to_uint(word, 10, &count)) add_dropped(space, count);
}

static void read_space(Space *space) {
    enum { LONGEST_REMARK = 400 };
    Facts *facts = &space->timeline->facts;
    Wire wire = wire_of(space->file);
    while (!space->failed && next_part(&wire)) {
        if (wire.tag == SPACE_PLANE) read_plane(space, wire.bytes);
        if (wire.tag == SPACE_WARNING) count_dropped(space, wire.bytes);
        if ((wire.tag == SPACE_ERROR || wire.tag == SPACE_WARNING) && space->remark.length < LONGEST_REMARK)
            buffer_format(&space->remark, "%s%.*s", space->remark.length ? "; " : "The profiler says: ",
                          (int)MIN(wire.bytes.length, (size_t)LONGEST_REMARK), wire.bytes.data);
    }
    note_fault(space, &wire);
    builder_note_dropped(space->builder, space->dropped);
    space->failed |= !builder_keep_dropped(space->builder);
    facts->producer = name_of(space, TEXT(XLA_PRODUCER));
    facts->remark = name_of(space, buffer_view(&space->remark));
    // Older versions count from 1970 themselves.
    if (space->start_time > 0 && space->latest_line < space->start_time / 2) facts->epoch = space->start_time;
}

bool xplane_load(const Reading *reading, Builder *builder, ws_error *error) {
    Bytes file = {0};
    Space space = {builder, &builder->timeline};
    if (source_read_whole(reading->source, &file, &builder->timeline.damage, error)) {
        space.file = (Text){file.items, file.count};
        read_space(&space);
    }
    ARRAY_FREE(file);
    if (error->status == WS_OK && (space.failed || !xla_add_operators(builder, "cpu_op"))) fail_memory(error);
    buffer_free(&space.scratch);
    buffer_free(&space.arguments);
    buffer_free(&space.remark);
    return error->status == WS_OK;
}
