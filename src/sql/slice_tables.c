// Tracks, slices and device work. The tables that the SQLite export has too begin with its columns.
#include "analysis/analysis.h"
#include "sql/event_tables.h"
#include "sql/table.h"
#include "timeline/arguments.h"
#include "timeline/operator_inputs.h"
#include "timeline/terms.h"
#include "json/emit.h"

static const Timeline *timeline_of(const Row *row) {
    return row->store->timeline;
}

CELL_READER(own_index) {
    return cell_int(row->index);
}

// Tracks

static const Track *track_of(const Row *row) {
    return &timeline_of(row)->tracks.items[row->index];
}

CELL_READER(track_pid) {
    return cell_name(timeline_of(row), timeline_of(row)->processes.items[track_of(row)->process].id);
}

CELL_READER(track_tid) {
    return cell_name(timeline_of(row), track_of(row)->id);
}

CELL_READER(track_process) {
    return cell_name(timeline_of(row), timeline_of(row)->processes.items[track_of(row)->process].name);
}

CELL_READER(track_thread) {
    return cell_name(timeline_of(row), track_of(row)->name);
}

static size_t count_tracks(const Row *any) {
    return timeline_of(any)->tracks.count;
}

static const SqlColumn TRACK_COLUMNS[] = {
    {"id", SQL_INTEGER, own_index, IS_KEY},
    {"pid", SQL_TEXT, track_pid},
    {"tid", SQL_TEXT, track_tid},
    {"process_name", SQL_TEXT, track_process},
    {"thread_name", SQL_TEXT, track_thread},
};
const SqlTable TRACKS_TABLE = {"tracks", "Threads and streams", COLUMNS(TRACK_COLUMNS), WS_TIMELINE, 50,
                               0,        count_tracks};

// What depends only on a label

static const Label *label_of(const Row *row) {
    uint32_t label = row->table->label(row);
    return label == NONE ? NULL : timeline_label(timeline_of(row), label);
}

CELL_READER(track) {
    const Label *label = label_of(row);
    return label ? cell_int(label->track) : CELL_UNKNOWN;
}

CELL_READER(name) {
    const Label *label = label_of(row);
    return label ? cell_text(timeline_text(timeline_of(row), label->name)) : CELL_UNKNOWN;
}

CELL_READER(category) {
    const Label *label = label_of(row);
    return label ? cell_name(timeline_of(row), label->category) : CELL_UNKNOWN;
}

CELL_READER(kind) {
    const Label *label = label_of(row);
    return label ? cell_string(slice_kind_term((SliceKind)label->kind)) : CELL_UNKNOWN;
}

CELL_READER(device) {
    const Label *label = label_of(row);
    return label ? cell_int(timeline_of(row)->devices.items[label->device].id) : CELL_UNKNOWN;
}

CELL_READER(stream) {
    const Label *label = label_of(row);
    int64_t number;
    if (!label) return CELL_UNKNOWN;
    return stream_number(timeline_of(row), label->track, &number)
               ? cell_int(number)
               : cell_name(timeline_of(row), timeline_of(row)->tracks.items[label->track].id);
}

CELL_READER(work) {
    const Label *label = label_of(row);
    return label ? cell_string(work_term((WorkClass)label->work)) : CELL_UNKNOWN;
}

// `label` may be NULL.
static Cell shapes_of(Store *store, const Label *label) {
    if (!label || label->inputs == NO_NAME) return CELL_UNKNOWN;
    Buffer *text = &store->workspace->text, *scratch = &store->workspace->scratch;
    Value shapes = operator_inputs_read(timeline_text(store->timeline, label->inputs), scratch).dimensions;
    text->length = 0;
    if (value_is_list(shapes)) emit_compact(text, shapes);
    if (text->failed || scratch->failed) store_fail_memory(store);
    return cell_if(text->length, cell_text(buffer_view(text)));
}

// Slices

CELL_READER(start) {
    return store_has(row->store, PAGED_STARTS, row->index) ? cell_time(slice_start(timeline_of(row), row->index))
                                                           : CELL_UNKNOWN;
}

CELL_READER(duration) {
    return store_has(row->store, PAGED_DURATIONS, row->index) ? cell_int(slice_duration(timeline_of(row), row->index))
                                                              : CELL_UNKNOWN;
}

CELL_READER(self_time) {
    return self_time_of_slice(row->store, row->index);
}

CELL_READER(parent) {
    return cell_index(parent_of_slice(row->store, row->index));
}

CELL_READER(event) {
    return event_of_slice(row->store, row->index);
}

CELL_READER(arguments) {
    return arguments_of_slice(row->store, row->index);
}

CELL_READER(shapes) {
    return shapes_of(row->store, label_of(row));
}

CELL_READER(distance) {
    return cell_uint(row->position + 1);
}

static size_t count_slices(const Row *any) {
    return slice_count(timeline_of(any));
}

static uint32_t label_of_slice(const Row *row) {
    return store_has(row->store, PAGED_LABELS, row->index) ? timeline_of(row)->slices.label.items[row->index] : NONE;
}

// clang-format off
#define SLICE_COLUMNS_AFTER_ID \
    {"track", SQL_INTEGER, track, OF_LABEL | IS_TRACK}, \
    {"name", SQL_TEXT, name, OF_LABEL}, \
    {"category", SQL_TEXT, category, OF_LABEL}, \
    {"kind", SQL_TEXT, kind, OF_LABEL}, \
    {"start_ns", SQL_INTEGER, start, IS_START}, \
    {"duration_ns", SQL_INTEGER, duration}, \
    {"self_ns", SQL_INTEGER, self_time}, \
    {"parent", SQL_INTEGER, parent, REFERS}, \
    {"event", SQL_INTEGER, event, REFERS}, \
    {"args", SQL_TEXT, arguments, IS_WRITTEN, NEEDS_WHOLE_ARGUMENTS}
// clang-format on

static const SqlColumn SLICE_COLUMNS[] = {
    {"id", SQL_INTEGER, own_index, IS_KEY},
    SLICE_COLUMNS_AFTER_ID,
    {"shapes", SQL_TEXT, shapes, IS_WRITTEN | IS_EXTRA, NEEDS_DETAILS},
};
const SqlTable SLICES_TABLE = {"slices",
                               "All that has a duration, on the host or a device",
                               COLUMNS(SLICE_COLUMNS),
                               WS_TIMELINE,
                               1e6,
                               .count = count_slices,
                               .label = label_of_slice,
                               .search = slices_in_window};

// Arguments go to the hidden columns in order, so no other may come before these.
static const SqlColumn ANCESTOR_COLUMNS[] = {
    {"id", SQL_INTEGER, own_index},
    SLICE_COLUMNS_AFTER_ID,
    {"distance", SQL_INTEGER, distance},
    {"of_slice", SQL_INTEGER, NULL, IS_ARGUMENT | IS_EXTRA},
    {"of_rank", SQL_INTEGER, NULL, IS_ARGUMENT | IS_EXTRA | IS_RANK},
};
const SqlTable ANCESTORS_TABLE = {"ancestors",
                                  "As ancestors(id) or ancestors(id, rank): the slices around one, from its parent out",
                                  COLUMNS(ANCESTOR_COLUMNS),
                                  WS_TIMELINE,
                                  10,
                                  .count = count_slices,
                                  .label = label_of_slice,
                                  .call = ancestors_of_slice};

// Device work

static const Activity *activity_of(const Row *row) {
    return store_activity(row->store, row->index);
}

CELL_READER(activity_slice) {
    const Activity *activity = activity_of(row);
    return activity ? cell_int(activity->slice) : CELL_UNKNOWN;
}

CELL_READER(activity_start) {
    const Activity *activity = activity_of(row);
    return activity ? cell_time(activity->start) : CELL_UNKNOWN;
}

CELL_READER(activity_duration) {
    const Activity *activity = activity_of(row);
    return activity ? cell_int(activity->duration) : CELL_UNKNOWN;
}

CELL_READER(activity_launch) {
    const Activity *activity = activity_of(row);
    return activity ? cell_index(activity->launch) : CELL_UNKNOWN;
}

CELL_READER(activity_step) {
    const Activity *activity = activity_of(row);
    return activity ? cell_known(step_number(timeline_of(row), activity->step)) : CELL_UNKNOWN;
}

CELL_READER(activity_arguments) {
    const Activity *activity = activity_of(row);
    return activity ? arguments_of_slice(row->store, activity->slice) : CELL_UNKNOWN;
}

CELL_READER(owner) {
    return cell_index(operator_of_activity(row->store, row->index));
}

static const Label *label_of_owner(const Row *row) {
    uint32_t slice = operator_of_activity(row->store, row->index);
    return slice == NONE ? NULL : store_label(row->store, slice);
}

CELL_READER(owner_name) {
    const Label *label = label_of_owner(row);
    return label ? cell_name(timeline_of(row), label->name) : CELL_UNKNOWN;
}

CELL_READER(owner_shapes) {
    return shapes_of(row->store, label_of_owner(row));
}

static size_t count_activities(const Row *any) {
    return timeline_of(any)->activities.count;
}

static uint32_t label_of_activity(const Row *row) {
    const Activity *activity = activity_of(row);
    return activity ? activity->label : NONE;
}

static uint32_t find_activity(Store *store, uint32_t slice) {
    return slice < slice_count(store->timeline) ? activity_of_slice(store, slice) : NONE;
}

static const SqlColumn ACTIVITY_COLUMNS[] = {
    {"slice", SQL_INTEGER, activity_slice, IS_KEY},
    {"device", SQL_INTEGER, device, OF_LABEL},
    {"work", SQL_TEXT, work, OF_LABEL},
    {"launch", SQL_INTEGER, activity_launch, REFERS},
};
const SqlTable ACTIVITIES_TABLE = {"activities",
                                   "Which slices are device work, and the calls that launched them",
                                   COLUMNS(ACTIVITY_COLUMNS),
                                   WS_TIMELINE,
                                   2e5,
                                   .count = count_activities,
                                   .label = label_of_activity,
                                   .find = find_activity};

CELL_READER(activity_rank) {
    return cell_int(row->store->rank);
}

static const SqlColumn DEVICE_WORK_COLUMNS[] = {
    {"id", SQL_INTEGER, activity_slice, IS_KEY},
    {"rank", SQL_INTEGER, activity_rank, IS_RANK},
    {"device", SQL_INTEGER, device, OF_LABEL},
    {"stream", SQL_INTEGER, stream, OF_LABEL},
    {"name", SQL_TEXT, name, OF_LABEL},
    {"work", SQL_TEXT, work, OF_LABEL},
    {"start_ns", SQL_INTEGER, activity_start, IS_START},
    {"duration_ns", SQL_INTEGER, activity_duration},
    {"operator", SQL_TEXT, owner_name, 0, NEEDS_OPERATORS},
    {"step", SQL_INTEGER, activity_step},
    {"args", SQL_TEXT, activity_arguments, IS_WRITTEN, NEEDS_WHOLE_ARGUMENTS},
    {"launch", SQL_INTEGER, activity_launch, REFERS | IS_EXTRA},
    {"operator_id", SQL_INTEGER, owner, REFERS | IS_EXTRA, NEEDS_OPERATORS},
    {"shapes", SQL_TEXT, owner_shapes, IS_WRITTEN | IS_EXTRA, NEEDS_OPERATORS},
};
const SqlTable DEVICE_WORK_TABLE = {"device_work",
                                    "Kernels, copies and fills, with the operator and step that launched them",
                                    COLUMNS(DEVICE_WORK_COLUMNS),
                                    WS_TIMELINE,
                                    2e5,
                                    .count = count_activities,
                                    .label = label_of_activity,
                                    .find = find_activity,
                                    .search = activities_in_window,
                                    .has_own_rank = true};
