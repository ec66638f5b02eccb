// The state of going through a Perfetto trace's packets.
#pragma once

#include "io/zstd.h"
#include "timeline/formats/perfetto/decoded.h"

// A time on it is `count * unit + offset` on the trace's own. Arithmetic wraps round.
typedef struct Clock {
    uint64_t unit, offset;
    uint64_t count; // so far, if it is incremental
    bool is_incremental;
} Clock;

// What one writer has said that holds for its later packets.
typedef struct PacketSequence {
    uint32_t id, generation;
    uint64_t clock_id;
    uint32_t lane;   // of events that name none; or 0
    uint32_t thread; // the lane of the last thread that it described, for events that still have none
    Text event_defaults;
    uint64_t microseconds; // of the last event that counts from the one before
    bool has_state, has_begun;
} PacketSequence;

// The first counts of what is not read. The rest are of kinds of packet.
enum { UNREAD_EVENTS, UNREAD_LISTS, UNREAD_PACKETS };

typedef struct Decoder {
    Decoded *trace;
    ws_error *error;
    Map sequence_index, clock_index;
    ARRAY(PacketSequence) sequences;
    ARRAY(Clock) clocks;
    uint64_t primary_clock, shift;
    uint64_t position; // of the packet in hand
    uint64_t inflated_bytes, unread[15];
    const char *last_damage; // in the file; or its start
    uint32_t order;
    bool has_looked_ahead; // for snapshots
    Buffer categories;
    ZstdDecoder *zstd; // or NULL
} Decoder;

static inline void decoder_note(Decoder *decoder, DamageKind kind) {
    damage_note(decoder->trace->damage, kind, AT_BYTE, decoder->position);
}

// clocks.c
void decode_clocks(Decoder *decoder, const PacketSequence *sequence, Text snapshot);
// The trace's time at a count of that clock, or NO_TIME. Clock 0 is the sequence's usual one.
int64_t decode_time(Decoder *decoder, const PacketSequence *sequence, uint64_t clock_id, uint64_t count);

// track_events.c. `time` is the packet's, or NO_TIME. False if the event is garbled.
bool decode_event(Decoder *decoder, PacketSequence *sequence, Text message, int64_t time);
void decode_track(Decoder *decoder, PacketSequence *sequence, Text message);
void decode_old_thread(Decoder *decoder, PacketSequence *sequence, Text message);
