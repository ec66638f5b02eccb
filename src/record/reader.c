#include "record/reader.h"

void spool_note_damage(ReadReport *report, DamageKind kind, uint64_t offset) {
    static const char WHERE[] = "a spool file";
    damage_note_at(&report->damage, kind, (Place){AT_STORED_BYTE, offset, WHERE});
}

static bool is_sound(const SpoolChunk *chunk) {
    return chunk->magic == SPOOL_CHUNK_MAGIC && chunk->size <= SPOOL_LARGEST_CHUNK &&
           chunk->size % SPOOL_CHUNK_ALIGNMENT == 0 && chunk->header_size >= sizeof *chunk &&
           chunk->header_size <= chunk->used && chunk->used <= chunk->size;
}

static bool load_records(SpoolReader *reader, ReadReport *report) {
    size_t wanted = reader->chunk.used - reader->chunk.header_size;
    uint64_t start = reader->chunk_offset + reader->chunk.header_size;
    reader->records.length = reader->taken = 0;
    reader->base = -1;
    if (!buffer_reserve(&reader->records, wanted)) return fail_memory(&report->error);
    reader->records.length = file_stream_read_at(reader->file, start, reader->records.data, wanted, &report->error);
    if (reader->records.length < wanted) spool_note_damage(report, DAMAGE_CUT, start + reader->records.length);
    return report->error.status == WS_OK;
}

// A file is walked twice, and damage between chunks is noted the first time. Zeros there are none: the process was
// killed while it added a chunk.
bool spool_next_chunk(SpoolReader *reader, bool is_of_first_stream, ReadReport *report) {
    SpoolChunk *chunk = &reader->chunk;
    for (bool is_lost = false; reader->next < reader->file->size;) {
        reader->chunk_offset = reader->next;
        if (file_stream_read_at(reader->file, reader->next, (char *)chunk, sizeof *chunk, &report->error) <
            sizeof *chunk) {
            if (is_of_first_stream) spool_note_damage(report, DAMAGE_CUT, reader->next);
            return false;
        }
        if (!is_sound(chunk)) {
            if (chunk->magic && is_of_first_stream && !is_lost) spool_note_damage(report, DAMAGE_JUNK, reader->next);
            is_lost |= chunk->magic != 0;
            reader->next += SPOOL_CHUNK_ALIGNMENT;
            continue;
        }
        is_lost = false;
        reader->next += chunk->size;
        if (!chunk->stream == is_of_first_stream) return load_records(reader, report);
    }
    return false;
}

static bool take_short(SpoolReader *reader, Text rest, SpoolRecord *head) {
    SpoolShort record;
    uint8_t kind = (uint8_t)*rest.data;
    if ((kind != SPOOL_SHORT_CALL && kind != SPOOL_SHORT_RETURN) || rest.length < sizeof record || reader->base < 0)
        return false;
    memcpy(&record, rest.data, sizeof record);
    *head = (SpoolRecord){kind == SPOOL_SHORT_CALL ? SPOOL_CALL : SPOOL_RETURN, .id = record.id,
                          .time = add_saturating(reader->base, record.kind_and_delay >> 8)};
    reader->taken += sizeof record;
    return true;
}

bool spool_next_item(SpoolReader *reader, SpoolItem *item, ReadReport *report) {
    Text rest = text_from(buffer_view(&reader->records), reader->taken);
    if (!rest.length) return false;
    *item = (SpoolItem){.offset = reader->chunk_offset + reader->chunk.header_size + reader->taken};
    if (take_short(reader, rest, &item->head)) {
        item->text = TEXT("");
        return true;
    }
    if (rest.length >= sizeof item->head) memcpy(&item->head, rest.data, sizeof item->head);
    size_t fields = item->head.field_words * SPOOL_WORD, size = item->head.words * SPOOL_WORD;
    if (fields < sizeof item->head || fields > size || size > rest.length) {
        bool is_cut = reader->records.length < reader->chunk.used - reader->chunk.header_size;
        if (!is_cut) spool_note_damage(report, DAMAGE_JUNK, item->offset);
        return false;
    }
    if (fields > sizeof item->head) memcpy(item, rest.data, MIN(fields, offsetof(SpoolItem, text)));
    item->text = (Text){rest.data + fields, size > fields ? strnlen(rest.data + fields, size - fields) : 0};
    if (item->head.kind == SPOOL_CALL || item->head.kind == SPOOL_RETURN) reader->base = item->head.time;
    reader->taken += size;
    return true;
}
