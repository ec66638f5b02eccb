// What ties a slice to others. Only some analyses ask for it.
#include "timeline/formats/chrome_load.h"
#include "timeline/operator_inputs.h"

static uint32_t track_named(Loader *loader, uint32_t own_track, Value pid, Value tid) {
    Timeline *timeline = loader->timeline;
    uint32_t process = pid.kind ? chrome_intern(loader, pid)
                                : timeline->processes.items[timeline->tracks.items[own_track].process].id,
             thread = chrome_intern(loader, tid);
    if (process == NONE || thread == NONE) return NONE;
    return timeline_track(timeline, timeline_text(timeline, process), timeline_text(timeline, thread));
}

// The host's waits for an event have these args too, with no stream of their own.
static bool add_wait(Loader *loader, const LinkedEvent *event, uint32_t slice, Value args) {
    StreamWait wait = {.slice = slice, .track = event->track};
    Value stream = value_member(args, "stream");
    if (!chrome_numeric_id(value_member(args, "wait_on_cuda_event_record_corr_id"), &wait.awaited_correlation) ||
        event->id > INT64_MAX || !text_is(timeline_text(loader->timeline, event->name), "Stream Wait Event"))
        return true;
    if (value_is_string(stream)) wait.track = track_named(loader, event->track, (Value){0}, stream);
    wait.awaited_track =
        track_named(loader, event->track, value_member(args, "wait_on_pid"), value_member(args, "wait_on_stream"));
    return wait.track != NONE && wait.awaited_track != NONE && ARRAY_ADD(loader->timeline->waits, wait);
}

static int64_t count_in(Value args, const char *key) {
    int64_t count;
    return value_to_int(value_member(args, key), &count) && count >= 0 ? count : -1;
}

// Groups that were split from one another can share a name.
static uint32_t group_of(Loader *loader, Value args) {
    Value name = value_member(args, "Process Group Name"), ranks = value_member(args, "Process Group Ranks");
    if (!name.kind) name = value_member(args, "Process Group ID");
    Buffer *key = &loader->group_key;
    key->length = 0;
    buffer_text(key, value_inside(name));
    if (ranks.kind) buffer_format(key, "%s%.*s", name.kind ? " " : "", TEXT_ARGS(value_inside(ranks)));
    return key->failed ? NONE : symbols_id(&loader->timeline->names, buffer_view(key));
}

static bool add_collective(Loader *loader, uint32_t slice, Value args) {
    Collective collective = {slice,
                             chrome_intern(loader, value_member(args, "Collective name")),
                             group_of(loader, args),
                             -1,
                             count_in(args, "Group size"),
                             count_in(args, "Seq")};
    int64_t in = count_in(args, "In msg nelems"), out = count_in(args, "Out msg nelems"), bytes,
            size = element_size(value_inside(value_member(args, "dtype")));
    if (size && MAX(in, out) >= 0 && !__builtin_mul_overflow(MAX(in, out), size, &bytes)) collective.bytes = bytes;
    return collective.name != NONE && collective.group != NONE && ARRAY_ADD(loader->timeline->collectives, collective);
}

bool chrome_add_relations(Loader *loader, const LinkedEvent *event, uint32_t slice) {
    const ChromeEvent *parsed = event->parsed;
    Timeline *timeline = loader->timeline;
    if (parsed->inputs &&
        !slice_names_set(&timeline->slices.inputs, slice, symbols_link(&timeline->names, parsed->inputs)))
        return false;
    if (parsed->external_id && parsed->external_id != NONE &&
        !slice_names_set(&timeline->slices.external_id, slice, parsed->external_id))
        return false;
    if (LIKELY(!(parsed->flags & (EVENT_WAITS_ON_STREAM | EVENT_IS_COLLECTIVE)))) return true;
    Value args = value_member(parsed->source, "args");
    return parsed->flags & EVENT_IS_COLLECTIVE ? add_collective(loader, slice, args)
                                               : add_wait(loader, event, slice, args);
}

static bool read_dimensions(Value list, uint32_t size[3]) {
    Cursor cursor = cursor_of_list(list);
    for (size_t axis = 0; axis < 3; axis++) {
        Value item;
        uint64_t number;
        if (!cursor_item(&cursor, &item) || !value_to_uint(item, &number) || number > UINT32_MAX) return false;
        size[axis] = (uint32_t)number;
    }
    return true;
}

bool chrome_add_geometry(Loader *loader, const LinkedEvent *event, uint32_t slice) {
    Value args = value_member(event->parsed->source, "args");
    ActivityDetail detail = {slice};
    return !read_dimensions(value_member(args, "grid"), detail.grid) ||
           !read_dimensions(value_member(args, "block"), detail.block) || ARRAY_ADD(loader->timeline->details, detail);
}
