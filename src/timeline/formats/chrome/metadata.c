// What a trace says of its tracks and of itself. It may come last, so it is applied once all is read.
#include "timeline/formats/chrome/loading.h"
#include "json/emit.h"

typedef enum Subject {
    PROCESS_SORT_INDEX,
    THREAD_SORT_INDEX,
    PROCESS_NAME,
    PROCESS_LABELS,
    THREAD_NAME,
    THREAD_WAITS,
    PROCESS_ORIGIN,
    PROCESS_DEVICES,
    SUBJECTS
} Subject;

static const struct {
    const char *event, *argument;
} ABOUT[SUBJECTS] = {
    [PROCESS_SORT_INDEX] = {"process_sort_index", "sort_index"},
    [THREAD_SORT_INDEX] = {"thread_sort_index", "sort_index"},
    [PROCESS_NAME] = {"process_name", "name"},
    [PROCESS_LABELS] = {"process_labels", "labels"},
    [THREAD_NAME] = {"thread_name", "name"},
    [THREAD_WAITS] = {"thread_waits_for_others", ""},
    [PROCESS_ORIGIN] = {"process_origin", "pid"},
    [PROCESS_DEVICES] = {"process_origin", "devices"},
};

bool chrome_add_metadata(const Event *event) {
    Text name = builder_text(event->builder, event_label(event)->name);
    for (Subject subject = 0; subject < SUBJECTS; subject++) {
        if (!text_is(name, ABOUT[subject].event)) continue;
        Value value = value_member(event_args(event), ABOUT[subject].argument);
        TrackNote note = {0, event_label(event)->track, NO_NAME, subject};
        if (subject > THREAD_SORT_INDEX)
            note.name = event_name(event, value);
        else if (!value_to_int(value, &note.number))
            continue;
        if (note.name == NONE || !ARRAY_ADD(event->builder->track_notes, note)) return false;
    }
    return true;
}

static void note_model(Loader *loader, Value properties, uint32_t text) {
    if (loader->only_model == NO_NAME)
        loader->only_model = text_is(value_source(value_member(properties, "warpSize")), "64") ? text : NONE;
    if (loader->only_model == NONE) return;
    Value first = value_parse(builder_text(loader->builder, loader->only_model));
    if (!text_equal(value_source(value_member(first, "name")), value_source(value_member(properties, "name"))) ||
        !text_equal(value_source(value_member(first, "numSms")), value_source(value_member(properties, "numSms"))))
        loader->only_model = NONE;
}

static bool add_devices(Loader *loader, uint32_t process, Value list) {
    Value properties;
    for (Cursor devices = cursor_of_list(list); cursor_item(&devices, &properties);) {
        uint64_t id;
        if (!value_to_uint(value_member(properties, "id"), &id)) continue;
        loader->scratch.length = 0;
        emit_compact(&loader->scratch, properties);
        uint32_t text = loader->scratch.failed ? NONE : builder_name(loader->builder, buffer_view(&loader->scratch));
        if (text == NONE || !map_put(&loader->device_properties, key_pair(process, (uint32_t)id), text)) return false;
        note_model(loader, properties, text);
    }
    return true;
}

bool chrome_add_member(Loader *loader, const ChromeMember *member) {
    Timeline *timeline = &loader->builder->timeline;
    Facts *facts = &timeline->facts;
    if (!builder_add_member(loader->builder, value_source(member->key), value_source(member->value))) return false;
    if (value_is(member->key, "deviceProperties") || value_is(member->key, "computeProperties")) {
        loader->clues |= BIT(CLUE_KINETO);
        return add_devices(loader, NONE, member->value);
    }
    if (value_is(member->key, "distributedInfo")) {
        value_to_int(value_member(member->value, "rank"), &facts->rank);
        value_to_int(value_member(member->value, "world_size"), &facts->world_size);
    }
    if (value_is(member->key, "convertedFrom") && value_is_string(member->value))
        facts->producer = chrome_name(loader->builder, member->value, &loader->scratch);
    if (value_is(member->key, "slicesAreSums")) facts->is_summed = value_is_true(member->value);
    if (value_is(member->key, "isPiece")) loader->is_piece = value_is_true(member->value);
    if (value_is(member->key, "recordsWereLost") && value_is_true(member->value))
        damage_note(&timeline->damage, DAMAGE_EARLIER_LOSS, AT_NOWHERE, 0);
    uint64_t dropped;
    if (value_is(member->key, "droppedRecords") && value_to_uint(member->value, &dropped))
        loader->dropped += MIN(dropped, UINT64_MAX - loader->dropped);
    if (value_is(member->key, "baseTimeNanoseconds")) value_to_int(member->value, &facts->epoch);
    if (value_is(member->key, "beginningOfTime") && value_to_nanoseconds(member->value, &facts->epoch))
        loader->clues |= BIT(CLUE_CLANG);
    return facts->producer != NONE;
}

bool chrome_apply_metadata(Loader *loader) {
    Builder *builder = loader->builder;
    builder_note_dropped(builder, loader->dropped);
    for (size_t i = 0; i < builder->track_notes.count; i++) {
        const TrackNote *note = &builder->track_notes.items[i];
        Track *track = &builder->timeline.tracks.items[note->track];
        Process *process = &builder->timeline.processes.items[track->process];
        switch (note->subject) {
        case PROCESS_SORT_INDEX: process->sort_index = note->number; break;
        case THREAD_SORT_INDEX: track->sort_index = note->number; break;
        case PROCESS_NAME: process->name = note->name; break;
        case PROCESS_LABELS: process->labels = note->name; break;
        case THREAD_NAME: track->name = note->name; break;
        case THREAD_WAITS: builder->timeline.facts.waiting_track = note->track; break;
        case PROCESS_ORIGIN: process->first_id = note->name; break;
        default:
            if (!add_devices(loader, track->process, value_parse(builder_text(builder, note->name)))) return false;
        }
    }
    return true;
}
