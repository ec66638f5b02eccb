#include "timeline/builder.h"

#define F FIELD_OF

const Part PARTS_OF_BUILDER[] = {
    {PART_OF(Builder, "slice_marks", slice_marks),
     .fields = {F(SliceMark, record, RECORD), F(SliceMark, correlation, ID), F(SliceMark, track, TRACK),
                FIELD_OR_NONE(SliceMark, slice, SLICE)}},
    {PART_OF(Builder, "span_marks", span_marks),
     .fields = {F(SpanMark, record, RECORD), F(SpanMark, label, LABEL), F(SpanMark, id, ID),
                F(SpanMark, category, NAME), F(SpanMark, scope, NAME), FIELD_OR_NONE(SpanMark, process, PROCESS)}},
    {PART_OF(Builder, "track_notes", track_notes), .fields = {F(TrackNote, track, TRACK), F(TrackNote, name, NAME)}},
    {PART_OF(Builder, "unclosed", unclosed), .fields = {{FIELD_SLICE}}},
    {0},
};

bool builder_init(Builder *builder, unsigned needs) {
    Facts facts = {
        .rank = -1, .world_size = -1, .epoch = NO_TIME, .start = NO_TIME, .end = NO_TIME, .waiting_track = NONE};
    *builder = (Builder){{.facts = facts, .threads = 1, .grain = 1}, needs_to_read(needs)};
    return builder_name(builder, TEXT("")) == NO_NAME;
}

void builder_free(Builder *builder) {
    timeline_free(&builder->timeline);
    parts_free(PARTS_OF_BUILDER, builder);
    symbols_free(&builder->names);
    symbols_free(&builder->label_keys);
    map_free(&builder->process_index);
    map_free(&builder->track_index);
    map_free(&builder->pool_index);
    map_free(&builder->device_index);
    text_writer_free(&builder->texts);
}

bool builder_grow_slices(Builder *builder) {
    Slices *slices = &builder->timeline.slices;
    size_t wanted = 2 * slices->label.count + 64;
    return wanted <= MOST_ROWS && ARRAY_RESERVE(slices->start, wanted) && ARRAY_RESERVE(slices->duration, wanted) &&
           ARRAY_RESERVE(slices->record_offset, wanted) && ARRAY_RESERVE(slices->label, wanted);
}

// Indexes the row that was just added, as the last of `count`.
static uint32_t index_last(Map *index, uint64_t key, size_t count) {
    return map_put(index, key, (uint32_t)count - 1) ? (uint32_t)count - 1 : NONE;
}

uint32_t builder_process(Builder *builder, Text id) {
    uint32_t name = builder_name(builder, id), found = map_get(&builder->process_index, name);
    if (name == NONE || found != NONE) return found;
    if (!ARRAY_ADD(builder->timeline.processes, (Process){.id = name})) return NONE;
    return index_last(&builder->process_index, name, builder->timeline.processes.count);
}

uint32_t builder_track(Builder *builder, Text process_id, Text id) {
    uint32_t process = builder_process(builder, process_id), name = builder_name(builder, id);
    uint32_t found = map_get(&builder->track_index, key_pair(process, name));
    if (process == NONE || name == NONE || found != NONE) return found;
    if (!ARRAY_ADD(builder->timeline.tracks, (Track){.process = process, .id = name})) return NONE;
    return index_last(&builder->track_index, key_pair(process, name), builder->timeline.tracks.count);
}

uint32_t builder_device(Builder *builder, uint32_t process, int32_t id) {
    uint64_t key = key_pair(process, (uint32_t)id);
    uint32_t found = map_get(&builder->device_index, key);
    if (found != NONE) return found;
    if (!ARRAY_ADD(builder->timeline.devices, (Device){.id = id, .process = process})) return NONE;
    return index_last(&builder->device_index, key, builder->timeline.devices.count);
}

// Pools of one process and device differ in kind, and are chained by trying the next key.
uint32_t builder_pool(Builder *builder, Pool pool) {
    Timeline *timeline = &builder->timeline;
    for (uint64_t key = key_pair(pool.process, (uint32_t)pool.device); pool.kind != NONE; key += BIT(61) + 1) {
        uint32_t found = map_get(&builder->pool_index, key);
        if (found == NONE)
            return ARRAY_ADD(timeline->pools, pool) ? index_last(&builder->pool_index, key, timeline->pools.count)
                                                    : NONE;
        if (!memcmp(&timeline->pools.items[found], &pool, sizeof pool)) return found;
    }
    return NONE;
}

uint32_t builder_label(Builder *builder, Label label) {
    if (label.name == NONE || label.category == NONE || label.track == NONE || label.location == NONE ||
        label.inputs == NONE || label.stack == NONE)
        return NONE;
    uint32_t id = symbols_id(&builder->label_keys, (Text){(const char *)&label, sizeof label});
    return id == NONE || id < builder->timeline.labels.count || ARRAY_ADD(builder->timeline.labels, label) ? id : NONE;
}

uint32_t builder_slice_label(Builder *builder, Label label) {
    label.flags |= LABEL_OF_SLICES;
    if (label.kind != SLICE_ACTIVITY) label.device_id = -1;
    return builder_label(builder, label);
}

uint32_t builder_point_label(Builder *builder, uint32_t name, uint32_t category, uint32_t track) {
    return builder_label(builder, (Label){name, category, track, .device_id = -1});
}

bool builder_add_size(Builder *builder, uint32_t slice, uint64_t bytes) {
    return bytes > TIME_LIMIT / 2 || ARRAY_ADD(builder->timeline.sizes, (SliceNumber){bytes, slice});
}

bool builder_add_launch(Builder *builder, uint32_t slice, uint32_t kernel, const uint64_t grid[3]) {
    uint64_t blocks = 1;
    for (size_t i = 0; i < 3; i++)
        blocks = MIN(blocks * MIN(grid[i], (uint64_t)UINT32_MAX), (uint64_t)UINT32_MAX);
    if (!(builder->needs & NEEDS_DETAILS) || (kernel == NO_NAME && !blocks)) return true;
    return kernel != NONE && ARRAY_ADD(builder->timeline.launches, (LaunchNote){slice, kernel, (uint32_t)blocks});
}

bool builder_add_gpu_use(Builder *builder, int64_t index, int64_t bytes) {
    Timeline *timeline = &builder->timeline;
    for (size_t i = 0; i < timeline->gpu_uses.count; i++) {
        GpuUse *use = &timeline->gpu_uses.items[i];
        if (use->index != index) continue;
        *use = (GpuUse){index, MIN(use->lowest, bytes), MAX(use->highest, bytes)};
        return true;
    }
    return ARRAY_ADD(timeline->gpu_uses, (GpuUse){index, bytes, bytes});
}

bool builder_add_member(Builder *builder, Text key, Text value) {
    Timeline *timeline = &builder->timeline;
    const Text parts[] = {TEXT(","), key, TEXT(":"), value};
    for (size_t i = 0; builder->needs & NEEDS_ARGUMENTS && i < COUNT_OF(parts); i++) {
        if (!ARRAY_RESERVE(timeline->members, timeline->members.count + parts[i].length)) return false;
        memcpy(timeline->members.items + timeline->members.count, parts[i].data, parts[i].length);
        timeline->members.count += parts[i].length;
    }
    return true;
}

void builder_note_dropped(Builder *builder, uint64_t count) {
    Damage *damage = &builder->timeline.damage;
    if (!count) return;
    damage_note(damage, DAMAGE_DROPPED_RECORDS, AT_EVENT, builder->timeline.facts.records);
    damage->of[DAMAGE_DROPPED_RECORDS].count += count - 1;
}

bool builder_keep_dropped(Builder *builder) {
    const Damage *damage = &builder->timeline.damage;
    if (!(damage->kinds & BIT(DAMAGE_DROPPED_RECORDS))) return true;
    Buffer count = {0};
    buffer_uint(&count, damage->of[DAMAGE_DROPPED_RECORDS].count);
    bool ok = !count.failed && builder_add_member(builder, TEXT("\"droppedRecords\""), buffer_view(&count));
    buffer_free(&count);
    return ok;
}

bool builder_note_flaw(Builder *builder, const char *code, const char *words, uint64_t record) {
    Timeline *timeline = &builder->timeline;
    Flaw flaw = {1, record, builder_name(builder, text_of(code)), builder_name(builder, text_of(words))};
    for (size_t i = timeline->flaws.count; i--;) {
        if (timeline->flaws.items[i].words != flaw.words) continue;
        timeline->flaws.items[i].count++;
        return true;
    }
    return flaw.code != NONE && flaw.words != NONE && ARRAY_ADD(timeline->flaws, flaw);
}

bool builder_add_arguments(Builder *builder, TextKind kind, size_t row, Text members) {
    return !(builder->needs & NEEDS_ARGUMENTS) || !members.length ||
           text_writer_add(&builder->texts, &builder->timeline, kind, row, members);
}

bool builder_seal_names(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    size_t count = builder->names.by_id.count, bytes = 0;
    for (uint32_t name = 0; name < count; name++)
        bytes += builder_text(builder, name).length + 1;
    if (!ARRAY_RESIZE(timeline->names, count) || !ARRAY_RESERVE(timeline->name_text, bytes)) return false;
    for (uint32_t name = 0; name < count; name++) {
        Text text = builder_text(builder, name);
        timeline->names.items[name] = (Name){timeline->name_text.count, (uint32_t)text.length};
        memcpy(timeline->name_text.items + timeline->name_text.count, text.data, text.length + 1);
        timeline->name_text.count += text.length + 1;
    }
    symbols_free(&builder->names);
    symbols_free(&builder->label_keys);
    return true;
}
