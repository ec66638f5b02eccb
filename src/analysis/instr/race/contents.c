#include "analysis/instr/race/contents.h"

enum { MOST_LINES = 2048, LINE_CHUNKS = LINE_BYTES / CHUNK_BYTES }; // no block has more than 256 KiB

static Party party_of(const Touch *touch, unsigned byte) {
    return (Party){0, touch->site, span_lanes(&touch->span, byte, byte + 1), touch->warp, touch->access};
}

static bool add_early_read(Contents *contents, const Touch *touch, LineBytes bytes) {
    const LineSpan *span = &touch->span;
    uint64_t place = (span->line * LINE_BYTES + span->start) * MOST_WARPS + touch->warp;
    uint64_t key = key_pair(touch->site ^ (uint32_t)map_mix(span->lanes), (uint32_t)place);
    uint32_t index = map_get(&contents->read_index, key);
    // Bytes only ever get written, so the first such read has all that a later one would.
    if (index != NONE && contents->reads.items[index].site == touch->site) return true;
    LineContents *line = &contents->lines.items[span->line];
    if (!ARRAY_ADD(contents->reads,
                   (EarlyRead){bytes, *span, touch->site, line->first_read, touch->warp, touch->access}))
        return false;
    line->first_read = (uint32_t)contents->reads.count;
    line->early |= bytes;
    return map_put(&contents->read_index, key, line->first_read - 1);
}

static void write_bytes(Contents *contents, LineContents *line, LineBytes bytes, uint32_t warp) {
    line->written |= bytes;
    if (!(bytes & line->early)) return;
    line->early = 0;
    for (uint32_t link = line->first_read; link; link = contents->reads.items[link - 1].next) {
        EarlyRead *read = &contents->reads.items[link - 1];
        if (read->warp != warp) read->bytes &= ~bytes;
        line->early |= read->bytes;
    }
}

static void check_fence(Contents *contents, const InstrTrace *trace, const Touch *touch, const Clock *clock,
                        unsigned chunk) {
    const LastStore *store = &contents->stores.items[touch->span.line * LINE_CHUNKS + chunk];
    // A store that does not even come before the read is a race.
    if (store->time <= clock->fenced[store->warp] || clock->doubts || touch->doubts ||
        (store->warp != touch->warp && clock->times[store->warp][store->lane] < store->time))
        return;
    Party writer = {0, store->site, 1U << store->lane, store->warp, ACCESS_STORE};
    unsigned start = MAX(chunk * CHUNK_BYTES, touch->span.start);
    Party reader = party_of(touch, start);
    Clash *clash = clashes_find(&contents->unfenced, trace, &writer, &reader);
    if (clash)
        clashes_note(&contents->unfenced, clash, writer, reader, touch->span.line * LINE_BYTES + start,
                     words_between(start, (chunk + 1) * CHUNK_BYTES), LEVEL_RACE);
}

static bool watch_fences(Contents *contents, const InstrTrace *trace, const Touch *touch, const Clock *clock) {
    const LineSpan *span = &touch->span;
    if (touch->access == ACCESS_LOAD && touch->agent == AGENT_THREAD) return true;
    if (!ARRAY_EXTEND(contents->stores, (span->line + 1) * LINE_CHUNKS)) return false;
    for (unsigned chunk = span->start / CHUNK_BYTES; chunk * CHUNK_BYTES < span->end; chunk++) {
        uint32_t lanes = party_of(touch, MAX(chunk * CHUNK_BYTES, span->start)).lanes;
        if (touch->access == ACCESS_LOAD)
            check_fence(contents, trace, touch, clock, chunk);
        else
            contents->stores.items[span->line * LINE_CHUNKS + chunk] = (LastStore){
                touch->site, touch->agent == AGENT_THREAD ? touch->time : 0, touch->warp, (uint8_t)first_lane(lanes)};
    }
    return !contents->unfenced.failed;
}

bool contents_add(Contents *contents, const InstrTrace *trace, const Touch *touch, const Clock *clock) {
    const LineSpan *span = &touch->span;
    if (span->line >= MOST_LINES) return true;
    if (!ARRAY_EXTEND(contents->lines, span->line + 1) ||
        (contents->watches_fences && !watch_fences(contents, trace, touch, clock)))
        return false;
    LineContents *line = &contents->lines.items[span->line];
    LineBytes bytes = span_bytes(span);
    const Sass *sass = touch->access == ACCESS_ATOMIC && bytes & ~line->written ? site_sass(trace, touch->site) : NULL;
    if (touch->access == ACCESS_STORE || touch->access == ACCESS_COPY || (sass && sass_has_modifier(sass, "EXCH"))) {
        write_bytes(contents, line, bytes, touch->warp);
        return true;
    }
    if (touch->access == ACCESS_ATOMIC) line->updated |= bytes;
    // Tiles that the hardware reads whole often have rows that nobody uses.
    uint64_t address = span->line * LINE_BYTES + span->start;
    bool counts = touch->agent == AGENT_THREAD && !touch->doubts && address >= contents->first_byte &&
                  address < contents->end_byte;
    return !counts || !(bytes & ~line->written) || add_early_read(contents, touch, bytes & ~line->written);
}

bool contents_fill(Contents *contents, uint32_t address, uint32_t bytes) {
    for (uint64_t at = address, end = at + bytes; at < end && at / LINE_BYTES < MOST_LINES;) {
        LineSpan span = span_take(&at, end, 1);
        if (!ARRAY_EXTEND(contents->lines, span.line + 1)) return false;
        write_bytes(contents, &contents->lines.items[span.line], span_bytes(&span), NONE);
    }
    return true;
}

void contents_settle(Contents *contents, const InstrTrace *trace, bool is_sure) {
    for (size_t i = 0; i < contents->reads.count; i++) {
        const EarlyRead *read = &contents->reads.items[i];
        LineContents *line = &contents->lines.items[read->span.line];
        *line = (LineContents){line->written | line->updated};
        if (!is_sure || !read->bytes) continue;
        unsigned byte = first_byte(read->bytes);
        Party party = {0, read->site, 1U << first_lane(span_lanes(&read->span, byte, byte + 1)), read->warp,
                       read->access};
        Clash *clash = clashes_find(&contents->unwritten, trace, &party, &party);
        if (clash)
            clashes_note(&contents->unwritten, clash, party, party, read->span.line * LINE_BYTES + byte,
                         words_of_bytes(read->bytes), LEVEL_RACE);
    }
    contents->reads.count = 0;
    map_free(&contents->read_index);
}

void contents_free(Contents *contents) {
    ARRAY_FREE(contents->lines);
    ARRAY_FREE(contents->reads);
    ARRAY_FREE(contents->stores);
    map_free(&contents->read_index);
    clashes_free(&contents->unwritten);
    clashes_free(&contents->unfenced);
}
