// Snapshots, which tie clocks to the trace's own, and the times that follow from them.
#include "timeline/formats/perfetto/sequence.h"

// How well a clock of a snapshot tells the trace's time.
typedef enum Tie { NO_TIE, BY_OWN_CLOCK, BY_UNKNOWN_CLOCK, BY_KNOWN_CLOCK, BY_PRIMARY_CLOCK } Tie;

static bool is_of_sequence(uint64_t id) {
    return id >= FIRST_CLOCK_OF_SEQUENCE && id <= LAST_CLOCK_OF_SEQUENCE;
}

static uint64_t clock_key(uint32_t sequence, uint64_t id) {
    return key_pair(is_of_sequence(id) ? sequence : 0, (uint32_t)id);
}

static Clock clock_in(Text message) {
    return (Clock){MAX(wire_number(message, CLOCK_UNIT), 1U), 0, wire_number(message, CLOCK_TIME),
                   wire_number(message, CLOCK_IS_INCREMENTAL)};
}

// Times and offsets that are known already hold to the clock that was primary then.
static void choose_primary(Decoder *decoder, Text snapshot) {
    uint64_t primary = wire_number(snapshot, SNAPSHOT_PRIMARY);
    if (primary && !decoder->trace->items.count && !decoder->clocks.count) decoder->primary_clock = primary;
}

static Tie time_of_snapshot(const Decoder *decoder, Text snapshot, uint64_t *time) {
    Tie best = NO_TIE;
    *time = 0;
    for (Wire wire = wire_of(snapshot); wire_next(&wire);) {
        uint64_t id = wire.tag == SNAPSHOT_CLOCK ? wire_number(wire.bytes, CLOCK_ID) : 0;
        if (!id) continue;
        uint32_t known = is_of_sequence(id) ? NONE : map_get(&decoder->clock_index, clock_key(0, id));
        Tie tie = id == decoder->primary_clock ? BY_PRIMARY_CLOCK
                  : known != NONE              ? BY_KNOWN_CLOCK
                  : is_of_sequence(id)         ? BY_OWN_CLOCK
                                               : BY_UNKNOWN_CLOCK;
        if (tie <= best) continue;
        best = tie;
        Clock clock = clock_in(wire.bytes);
        *time = clock.count * clock.unit + (tie == BY_KNOWN_CLOCK ? decoder->clocks.items[known].offset : 0);
    }
    return best;
}

// Without a sequence, it sets only the shared clocks that are not known yet.
static void set_clocks(Decoder *decoder, const PacketSequence *sequence, Text snapshot, uint64_t now) {
    Decoded *trace = decoder->trace;
    for (Wire wire = wire_of(snapshot); !trace->failed && wire_next(&wire);) {
        if (wire.tag != SNAPSHOT_CLOCK) continue;
        uint64_t id = wire_number(wire.bytes, CLOCK_ID), key = clock_key(sequence ? sequence->id : 0, id);
        uint32_t index = map_get(&decoder->clock_index, key);
        if (!sequence && (index != NONE || is_of_sequence(id))) continue;
        Clock clock = clock_in(wire.bytes);
        clock.offset = now - clock.count * clock.unit;
        if (id == WALL_CLOCK && trace->epoch == NO_TIME) trace->epoch = (int64_t)-clock.offset;
        if (index != NONE)
            decoder->clocks.items[index] = clock;
        else
            trace->failed |= !ARRAY_ADD(decoder->clocks, clock) ||
                             !map_put(&decoder->clock_index, key, (uint32_t)decoder->clocks.count - 1);
    }
}

// A clock may be used before the snapshot that ties it. Its times would jump there.
static void look_ahead(Decoder *decoder) {
    const Bytes *file = &decoder->trace->file;
    decoder->has_looked_ahead = true;
    for (Wire wire = wire_of(text_from((Text){file->items, file->count}, decoder->position)); wire_next(&wire);) {
        Text snapshot = wire.tag == TRACE_PACKET ? wire_bytes(wire.bytes, PACKET_CLOCKS) : (Text){0};
        if (!snapshot.data) continue;
        uint64_t now;
        choose_primary(decoder, snapshot);
        if (time_of_snapshot(decoder, snapshot, &now) >= BY_KNOWN_CLOCK) set_clocks(decoder, NULL, snapshot, now);
    }
}

void decode_clocks(Decoder *decoder, const PacketSequence *sequence, Text snapshot) {
    uint64_t now;
    choose_primary(decoder, snapshot);
    if (time_of_snapshot(decoder, snapshot, &now) == BY_UNKNOWN_CLOCK && !decoder->has_looked_ahead) {
        look_ahead(decoder);
        time_of_snapshot(decoder, snapshot, &now);
    }
    set_clocks(decoder, sequence, snapshot, now);
}

// The schema gives the boot clock to a packet that names none, but Perfetto itself takes the primary one.
int64_t decode_time(Decoder *decoder, const PacketSequence *sequence, uint64_t clock_id, uint64_t count) {
    if (!clock_id) clock_id = sequence->clock_id ? sequence->clock_id : decoder->primary_clock;
    uint64_t key = clock_key(sequence->id, clock_id);
    uint32_t index = map_get(&decoder->clock_index, key);
    if (index == NONE && is_of_sequence(clock_id)) return NO_TIME;
    if (UNLIKELY(index == NONE && clock_id != decoder->primary_clock && !decoder->has_looked_ahead)) {
        look_ahead(decoder);
        index = map_get(&decoder->clock_index, key);
    }
    if (index != NONE) {
        Clock *clock = &decoder->clocks.items[index];
        count = (clock->is_incremental ? clock->count += count : count) * clock->unit + clock->offset;
    }
    int64_t time = (int64_t)(count - decoder->shift);
    return time < -TIME_LIMIT || time > TIME_LIMIT ? NO_TIME : time;
}
