// The rarer events, and the members of the root object. They are read from their own text.
#include "timeline/formats/chrome_load.h"

uint32_t chrome_intern(Loader *loader, Value value) {
    if (value.kind <= VALUE_NULL) return NO_NAME;
    Text text = value_text(value, &loader->scratch);
    return loader->scratch.failed ? NONE : symbols_id(&loader->timeline->names, text);
}

static bool add_device_names(Loader *loader, uint32_t process, Value list) {
    Value properties;
    for (Cursor devices = cursor_of_list(list); cursor_item(&devices, &properties);) {
        uint64_t id;
        if (!value_to_uint(value_member(properties, "id"), &id)) continue;
        uint32_t name = chrome_intern(loader, value_member(properties, "name"));
        if (name == NONE || !map_put(&loader->device_names, key_pair(process, (uint32_t)id), name)) return false;
    }
    return true;
}

bool chrome_add_member(Loader *loader, const ChromeMember *member) {
    Timeline *timeline = loader->timeline;
    if (value_is(member->key, "deviceProperties") || value_is(member->key, "computeProperties")) {
        loader->clues |= BIT(CLUE_KINETO);
        return add_device_names(loader, NONE, member->value);
    }
    if (value_is(member->key, "distributedInfo")) {
        value_to_int(value_member(member->value, "rank"), &timeline->rank);
        value_to_int(value_member(member->value, "world_size"), &timeline->world_size);
    }
    if (value_is(member->key, "convertedFrom") && value_is_string(member->value)) {
        uint32_t name = chrome_intern(loader, member->value);
        if (name == NONE) return false;
        timeline->producer = timeline_text(timeline, name).data;
    }
    if (value_is(member->key, "slicesAreSums")) timeline->is_summed = value_is_true(member->value);
    if (value_is(member->key, "isPiece")) loader->is_piece = value_is_true(member->value);
    uint64_t dropped;
    if (value_is(member->key, "droppedRecords") && value_to_uint(member->value, &dropped) && dropped) {
        damage_note(&timeline->damage, DAMAGE_DROPPED_RECORDS, AT_EVENT, timeline->records);
        timeline->damage.of[DAMAGE_DROPPED_RECORDS].count += dropped - 1;
    }
    if (value_is(member->key, "baseTimeNanoseconds")) value_to_int(member->value, &timeline->epoch);
    if (value_is(member->key, "beginningOfTime") && value_to_nanoseconds(member->value, &timeline->epoch))
        loader->clues |= BIT(CLUE_CLANG);
    return true;
}

static Value args_of(const LinkedEvent *event) {
    return value_member(event->parsed->source, "args");
}

bool chrome_add_metadata(Loader *loader, const LinkedEvent *event) {
    Timeline *timeline = loader->timeline;
    Track *track = &timeline->tracks.items[event->track];
    Process *process = &timeline->processes.items[track->process];
    Text what = timeline_text(timeline, event->name);
    Value args = args_of(event);
    if (text_is(what, "process_sort_index")) value_to_int(value_member(args, "sort_index"), &process->sort_index);
    if (text_is(what, "thread_sort_index")) value_to_int(value_member(args, "sort_index"), &track->sort_index);
    if (text_is(what, "process_name")) process->name = chrome_intern(loader, value_member(args, "name"));
    if (text_is(what, "process_labels")) process->labels = chrome_intern(loader, value_member(args, "labels"));
    if (text_is(what, "thread_name")) track->name = chrome_intern(loader, value_member(args, "name"));
    if (text_is(what, "thread_waits_for_others")) timeline->waiting_track = event->track;
    if (text_is(what, "process_origin")) {
        process->first_id = chrome_intern(loader, value_member(args, "pid"));
        if (process->first_id == NONE || !add_device_names(loader, track->process, value_member(args, "devices")))
            return false;
    }
    return process->name != NONE && process->labels != NONE && track->name != NONE;
}

bool chrome_add_instant(Loader *loader, const LinkedEvent *event) {
    bool is_allocation = event->name == loader->alloc_name || event->name == loader->free_name;
    if (!is_allocation && !chrome_add_allocator_event(loader, event, &is_allocation)) return false;
    return is_allocation || ARRAY_ADD(loader->timeline->instants,
                                      (Instant){event->parsed->time, event->name, event->category, event->track});
}

// Counters with an id are counters of their own.
static uint32_t counter_name(Loader *loader, const LinkedEvent *event) {
    if (event->id == NO_ID) return event->name;
    Buffer *name = &loader->group_key;
    name->length = 0;
    buffer_text(name, timeline_text(loader->timeline, event->name));
    buffer_char(name, ' ');
    buffer_text(name, value_inside(value_member(event->parsed->source, "id")));
    return name->failed ? NONE : symbols_id(&loader->timeline->names, buffer_view(name));
}

// `record` samples what the driver sees as "GPU memory used", with a series such as "device 0" for each device.
static bool add_gpu_sample(Timeline *timeline, Text series, Value value) {
    GpuUse sample;
    if (!text_skip(&series, "device ") || !text_to_int(series, &sample.index) || !value_to_int(value, &sample.lowest) ||
        sample.lowest < 0)
        return true;
    sample.highest = sample.lowest;
    for (size_t i = 0; i < timeline->gpu_uses.count; i++) {
        GpuUse *use = &timeline->gpu_uses.items[i];
        if (use->index != sample.index) continue;
        *use = (GpuUse){use->index, MIN(use->lowest, sample.lowest), MAX(use->highest, sample.highest)};
        return true;
    }
    return ARRAY_ADD(timeline->gpu_uses, sample);
}

bool chrome_add_counters(Loader *loader, const LinkedEvent *event) {
    Timeline *timeline = loader->timeline;
    Counter counter = {.time = event->parsed->time,
                       .name = counter_name(loader, event),
                       .process = timeline->tracks.items[event->track].process,
                       .record = event->record};
    bool is_gpu_use = text_is(timeline_text(timeline, event->name), "GPU memory used");
    Value key, value;
    for (Cursor series = cursor_of_object(args_of(event)); cursor_member(&series, &key, &value);) {
        if (!value_to_real(value, &counter.value)) continue;
        counter.series = chrome_intern(loader, key);
        if (counter.name == NONE || counter.series == NONE || !ARRAY_ADD(timeline->counters, counter)) return false;
        if (is_gpu_use && !add_gpu_sample(timeline, timeline_text(timeline, counter.series), value)) return false;
    }
    return true;
}

bool chrome_add_bound_flow(Loader *loader, const LinkedEvent *event) {
    Value source = event->parsed->source, id = value_member(source, "bind_id");
    bool comes_in = value_is_true(value_member(source, "flow_in")),
         goes_out = value_is_true(value_member(source, "flow_out"));
    if (!comes_in && !goes_out) return true;
    FlowPoint point = {event->parsed->time,
                       0,
                       NO_NAME,
                       NO_NAME,
                       event->track,
                       !comes_in ? FLOW_START : goes_out ? FLOW_STEP : FLOW_END};
    if (!chrome_numeric_id(id, &point.id)) point.id = id_of_name(chrome_intern(loader, id));
    return point.id != id_of_name(NONE) && ARRAY_ADD(loader->timeline->flows, point);
}

// Nestable events match by category, scope and id; the older kind by category, name and id.
static uint32_t async_group(Loader *loader, const LinkedEvent *event) {
    Value source = event->parsed->source, id2 = value_member(source, "id2"), local = value_member(id2, "local");
    bool is_nestable = event->parsed->phase == 'b' || event->parsed->phase == 'e';
    uint64_t parts[] = {
        is_nestable,
        event->category,
        is_nestable ? chrome_intern(loader, value_member(source, "scope")) : event->name,
        id2.kind ? id_of_name(chrome_intern(loader, local.kind ? local : value_member(id2, "global"))) : event->id,
        local.kind ? loader->timeline->tracks.items[event->track].process : NONE,
    };
    if (parts[2] == NONE || parts[3] == id_of_name(NONE)) return NONE;
    return symbols_id(&loader->async_groups, (Text){(const char *)parts, sizeof parts});
}

bool chrome_add_async_mark(Loader *loader, const LinkedEvent *event) {
    Timeline *timeline = loader->timeline;
    int64_t time = event->parsed->time;
    bool is_begin = event->parsed->phase == 'b' || event->parsed->phase == 'S';
    Mark mark = {time, async_group(loader, event), is_begin ? (uint32_t)timeline->async_spans.count : event->record,
                 NONE, is_begin};
    if (mark.group == NONE || !ARRAY_ADD(loader->async_marks, mark)) return false;
    return !mark.is_begin || ARRAY_ADD(timeline->async_spans, (AsyncSpan){time, NO_TIME, event->name, event->category,
                                                                          event->track, event->record, NONE});
}
