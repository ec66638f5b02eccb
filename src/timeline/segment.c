#include "timeline/segment.h"

// Past this a segment starts its dictionaries again, so that names which never repeat are not held twice.
enum { MOST_ENTRIES = 1 << 14 };
enum { BULK_ROWS = 32, FIRST_BULK_BYTES = 4 << 20 };

// Dictionaries are always there; the other tables are those that segments have rows of.
static const Part *next_part(const Part *part) {
    do {
        part = !part ? PARTS_OF_TIMELINE : part + 1;
        if (!part->name && part[-1].offset < sizeof(Timeline)) part = PARTS_OF_BUILDER;
    } while (part->name && !part->need && part->offset < sizeof(Timeline));
    return part->name ? part : NULL;
}

static uint32_t linked(const Segment *segment, FieldType dictionary, uint32_t own) {
    return segment->links[dictionary].items[own];
}

static uint32_t link_entry(const Segment *segment, Builder *whole, FieldType dictionary, uint32_t own) {
    const Builder *builder = &segment->builder;
    const Timeline *timeline = &builder->timeline;
    switch (dictionary) {
    case FIELD_NAME: return builder_name(whole, builder_text(builder, own));
    case FIELD_PROCESS: return builder_process(whole, builder_text(builder, timeline->processes.items[own].id));
    case FIELD_TRACK: {
        const Track *track = &timeline->tracks.items[own];
        return builder_track(whole, builder_text(builder, timeline->processes.items[track->process].id),
                             builder_text(builder, track->id));
    }
    case FIELD_POOL: {
        Pool pool = timeline->pools.items[own];
        pool.process = linked(segment, FIELD_PROCESS, pool.process);
        pool.kind = linked(segment, FIELD_NAME, pool.kind);
        return builder_pool(whole, pool);
    }
    default: {
        Label label = timeline->labels.items[own];
        label.name = linked(segment, FIELD_NAME, label.name);
        label.category = linked(segment, FIELD_NAME, label.category);
        label.location = linked(segment, FIELD_NAME, label.location);
        label.inputs = linked(segment, FIELD_NAME, label.inputs);
        label.stack = linked(segment, FIELD_NAME, label.stack);
        label.track = linked(segment, FIELD_TRACK, label.track);
        return builder_label(whole, label);
    }
    }
}

// New entries are in the order of their first use, so ids in the whole follow the input at any number of threads.
static bool link_dictionaries(Segment *segment, Builder *whole) {
    const Timeline *own = &segment->builder.timeline;
    const size_t counts[FIELD_SLICE] = {[FIELD_NAME] = segment->builder.names.by_id.count,
                                        [FIELD_PROCESS] = own->processes.count,
                                        [FIELD_TRACK] = own->tracks.count,
                                        [FIELD_POOL] = own->pools.count,
                                        [FIELD_LABEL] = own->labels.count};
    for (FieldType dictionary = FIELD_NAME; dictionary < FIELD_SLICE; dictionary++) {
        for (Indexes *links = &segment->links[dictionary]; links->count < counts[dictionary];) {
            uint32_t id = link_entry(segment, whole, dictionary, (uint32_t)links->count);
            if (id == NONE || !ARRAY_ADD(*links, id)) return false;
        }
    }
    return true;
}

static bool set_room_aside(Assembly *assembly, const Part *part, size_t rows, ws_error *error) {
    Table *table = part_table(part, assembly->builder);
    size_t wanted = table->count + rows;
    if (wanted > MOST_ROWS && part->row_size > 1)
        return FAIL(error, WS_ERROR_LIMIT, "more events of one kind than the limit of %u", MOST_ROWS);
    if (wanted > table->capacity) {
        // A table that starts large is never copied, so its pages are first touched by the workers that fill them.
        size_t room = assembly->is_large && rows >= BULK_ROWS ? MAX(wanted, FIRST_BULK_BYTES / part->row_size) : wanted;
        pthread_rwlock_wrlock(&assembly->lock);
        bool has_grown = array_grow(&table->items, &table->capacity, room, part->row_size);
        pthread_rwlock_unlock(&assembly->lock);
        if (!has_grown) return fail_memory(error);
    }
    table->count = wanted;
    return true;
}

bool segment_admit(Segment *segment, Assembly *assembly, ws_error *error) {
    Timeline *whole = &assembly->builder->timeline;
    const Timeline *own = &segment->builder.timeline;
    if (!link_dictionaries(segment, assembly->builder)) return fail_memory(error);
    segment->first_record = whole->facts.records;
    segment->first_slice = (uint32_t)slice_count(whole);
    segment->first_text = whole->texts.count;
    size_t *place = segment->places;
    for (const Part *part = next_part(NULL); part; part = next_part(part)) {
        size_t rows = part_table(part, own)->count;
        *place++ = part_table(part, whole)->count;
        if (rows && !set_room_aside(assembly, part, rows, error)) return false;
    }
    damage_merge(&whole->damage, &own->damage, segment->first_record);
    whole->facts.records += own->facts.records;
    whole->facts.launch_flows += own->facts.launch_flows;
    segment->state = SEGMENT_ADMITTED;
    return true;
}

static void relink_indexes(const Segment *segment, const PartField *field, const Table *table, size_t row_size) {
    const uint32_t *links = field->type < FIELD_SLICE ? segment->links[field->type].items : NULL;
    uint32_t first_slice = segment->first_slice;
    for (char *at = table->items + field->offset, *end = at + table->count * row_size; at < end; at += row_size) {
        uint32_t index;
        memcpy(&index, at, sizeof index);
        if (index != NONE) index = links ? links[index] : index + first_slice;
        memcpy(at, &index, sizeof index);
    }
}

static void relink_wide(const Segment *segment, const PartField *field, const Table *table, size_t row_size) {
    for (char *at = table->items + field->offset, *end = at + table->count * row_size; at < end; at += row_size) {
        uint64_t value = load64(at);
        if (field->type == FIELD_RECORD)
            value += segment->first_record;
        else if (LIKELY(!(value & BIT(63))) || value == NO_ID)
            continue;
        else
            value = id_of_name(linked(segment, FIELD_NAME, (uint32_t)value));
        memcpy(at, &value, sizeof value);
    }
}

static void place_rows(Segment *segment, Assembly *assembly) {
    Timeline *own = &segment->builder.timeline;
    for (size_t i = 0; i < own->text_blocks.count; i++)
        own->text_blocks.items[i].offset += segment->first_text;
    const size_t *place = segment->places;
    pthread_rwlock_rdlock(&assembly->lock);
    for (const Part *part = next_part(NULL); part; part = next_part(part), place++) {
        Table *table = part_table(part, own);
        if (!table->count) continue;
        for (const PartField *field = part->fields; field < part->fields + MOST_FIELDS && field->type; field++)
            if (field->type <= FIELD_ID)
                (field->type < FIELD_INDEX_TYPES ? relink_indexes : relink_wide)(segment, field, table, part->row_size);
        memcpy(part_table(part, assembly->builder)->items + *place * part->row_size, table->items,
               table->count * part->row_size);
        table->count = 0;
    }
    pthread_rwlock_unlock(&assembly->lock);
    own->facts.records = own->facts.launch_flows = own->damage.kinds = 0;
    segment->state = SEGMENT_PLACED;
}

void segment_free(Segment *segment, Assembly *assembly) {
    if (segment->state == SEGMENT_ADMITTED) place_rows(segment, assembly);
    builder_free(&segment->builder);
    for (FieldType dictionary = 0; dictionary < FIELD_SLICE; dictionary++)
        ARRAY_FREE(segment->links[dictionary]);
    segment->state = SEGMENT_NEW;
}

// A segment that was not admitted has entries that the whole must not get.
bool segment_begin(Segment *segment, Assembly *assembly, bool *is_fresh) {
    if (segment->state == SEGMENT_ADMITTED) place_rows(segment, assembly);
    *is_fresh = segment->state != SEGMENT_PLACED ||
                segment->links[FIELD_NAME].count + segment->links[FIELD_LABEL].count > MOST_ENTRIES;
    if (*is_fresh) segment_free(segment, assembly);
    segment->state = SEGMENT_BEGUN;
    return !*is_fresh || builder_init(&segment->builder, assembly->builder->needs);
}
