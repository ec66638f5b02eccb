// Packets in the order of the file: their sequences and interned texts.
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "io/chunks.h"
#include "timeline/formats/perfetto/sequence.h"
#include "timeline/formats/unread.h"

// Compressed packets may grow to this many times the file's size, and this much more.
enum { LARGEST_RATIO = 50, ALLOWANCE_MIB = 256 };

static const struct {
    uint64_t tag;
    const char *words;
} UNREAD[] = {{0, "track events of other types"},
              {0, "packed lists of flows, categories or counters"},
              {BYTES_FIELD(1), "packets of ftrace"},
              {BYTES_FIELD(7), "packets of system statistics"},
              {BYTES_FIELD(9), "packets of process statistics"},
              {BYTES_FIELD(37), "heap profiles"},
              {BYTES_FIELD(39), "packets of Android's log"},
              {BYTES_FIELD(52), "packets of GPU counters"},
              {BYTES_FIELD(53), "GPU render stages"},
              {BYTES_FIELD(54), "packets of stack samples"},
              {BYTES_FIELD(66), "perf samples"},
              {BYTES_FIELD(95), "packets of ETW"},
              {VARINT_FIELD(98), "ids of other machines"},
              {BYTES_FIELD(117), "states of kernel tasks"},
              {BYTES_FIELD(135), "stack samples"}};
_Static_assert(COUNT_OF(UNREAD) == COUNT_OF(((Decoder *)0)->unread), "one count for each");

static void clear_state(Decoder *decoder, PacketSequence *sequence) {
    Decoded *trace = decoder->trace;
    trace->failed |= !ARRAY_EXTEND(trace->generations, trace->generations.count + 1);
    *sequence = (PacketSequence){sequence->id, (uint32_t)trace->generations.count - 1, .event_defaults = TEXT(""),
                                 .has_begun = sequence->has_begun};
}

// NULL if memory is short.
static PacketSequence *sequence_of(Decoder *decoder, uint32_t id) {
    uint32_t index = map_get(&decoder->sequence_index, id);
    if (LIKELY(index != NONE)) return &decoder->sequences.items[index];
    index = (uint32_t)decoder->sequences.count;
    if ((decoder->trace->failed |=
         !ARRAY_ADD(decoder->sequences, (PacketSequence){id}) || !map_put(&decoder->sequence_index, id, index)))
        return NULL;
    clear_state(decoder, &decoder->sequences.items[index]);
    return decoder->trace->failed ? NULL : &decoder->sequences.items[index];
}

static uint32_t word_of_json(Decoded *trace, Text text) {
    Word word = {decoded_json(trace, text), TEXT("")};
    if (!word.json.kind) return decoded_word(trace, text);
    trace->failed |= !ARRAY_ADD(trace->words, word);
    return (uint32_t)trace->words.count - 1;
}

static void read_interned(Decoded *trace, uint32_t generation, Text message) {
    for (Wire wire = wire_of(message); !trace->failed && wire_next(&wire);) {
        int dictionary = wire.tag == INTERNED_CATEGORY ? OF_CATEGORIES
                         : wire.tag == INTERNED_NAME   ? OF_NAMES
                         : wire.tag == INTERNED_KEY    ? OF_KEYS
                         : wire.tag == INTERNED_STRING ? OF_STRINGS
                                                       : DICTIONARIES;
        if (dictionary == DICTIONARIES) continue;
        Text text = wire_bytes(wire.bytes, INTERNED_TEXT);
        bool is_json = dictionary == OF_STRINGS && text.data && wire_number(wire.bytes, OWN_IS_JSON);
        trace->failed |=
            !map_put(&trace->generations.items[generation].words[dictionary], wire_number(wire.bytes, INTERNED_ID),
                     is_json ? word_of_json(trace, text) : decoded_word(trace, text));
    }
}

static void read_defaults(Decoded *trace, PacketSequence *sequence, Text message) {
    Text of_events = wire_bytes(message, PACKET_EVENT);
    sequence->clock_id = wire_number(message, PACKET_CLOCK);
    sequence->event_defaults = of_events.data ? of_events : TEXT("");
    sequence->lane = decoded_lane(trace, wire_number(sequence->event_defaults, EVENT_TRACK));
}

static void read_own(Decoder *decoder, const Wire *field) {
    Decoded *trace = decoder->trace;
    if (field->tag == OWN_SHIFT) decoder->shift = field->value;
    if (field->tag == OWN_FLOW_KIND)
        trace->failed |=
            !ARRAY_ADD(trace->flow_kinds, (Naming){decoded_word(trace, wire_bytes(field->bytes, EVENT_NAME)),
                                                   decoded_word(trace, wire_bytes(field->bytes, EVENT_CATEGORY))});
    if (field->tag != OWN_ROOT && field->tag != OWN_METADATA) return;
    Value json = decoded_json(trace, field->bytes);
    if (json.kind != VALUE_OBJECT)
        decoder_note(decoder, DAMAGE_JUNK);
    else if (field->tag == OWN_ROOT)
        trace->root = json;
    else
        trace->failed |= !ARRAY_ADD(trace->metadata, json);
}

typedef struct Packet {
    uint64_t time, clock, sequence, flags;
    Text event;
    bool has_time, has_more, has_clocks;
} Packet;

static void read_packets(Decoder *decoder, Text text, bool is_inflated);

static size_t room_for(Text packed) {
    return 4 * packed.length + 1024;
}

// False once there can be none.
static bool make_room(Decoder *decoder, Buffer *text, Text packed) {
    uint64_t most = decoder->trace->file.count * LARGEST_RATIO + ((uint64_t)ALLOWANCE_MIB << 20);
    if (decoder->inflated_bytes + text->length > most)
        return FAIL(decoder->error, WS_ERROR_LIMIT, "its packets unpack to more than the limit of %d times its size",
                    LARGEST_RATIO);
    return buffer_reserve(text, room_for(packed));
}

// These are false unless the data is sound to its end.
static bool unpack_zlib(Decoder *decoder, Text packed, Buffer *text) {
    struct inflate_state inflater;
    isal_inflate_init(&inflater);
    inflater.crc_flag = ISAL_ZLIB;
    inflater.next_in = (uint8_t *)packed.data;
    inflater.avail_in = (uint32_t)packed.length;
    while (make_room(decoder, text, packed)) {
        inflater.next_out = (uint8_t *)text->data + text->length;
        inflater.avail_out = (uint32_t)room_for(packed);
        int status = isal_inflate(&inflater);
        text->length += room_for(packed) - inflater.avail_out;
        if (status != ISAL_DECOMP_OK || inflater.avail_out || inflater.block_state == ISAL_BLOCK_FINISH)
            return status == ISAL_DECOMP_OK && inflater.block_state == ISAL_BLOCK_FINISH;
    }
    return false;
}

static bool unpack_zstd(Decoder *decoder, Text packed, Buffer *text) {
    if (!decoder->zstd) decoder->zstd = ZSTD_createDCtx();
    if ((text->failed |= !decoder->zstd)) return false;
    ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_only);
    for (ZSTD_inBuffer in = {packed.data, packed.length}; make_room(decoder, text, packed);) {
        ZSTD_outBuffer out = {text->data + text->length, room_for(packed)};
        size_t left = ZSTD_decompressStream(decoder->zstd, &out, &in);
        text->length += out.pos;
        text->failed |= ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation;
        if (ZSTD_isError(left) || (in.pos == in.size && (!left || out.pos < out.size))) return !left;
    }
    return false;
}

static bool is_compressed(uint64_t tag) {
    return tag == PACKET_COMPRESSED || tag == PACKET_ZSTD;
}

static void read_compressed(Decoder *decoder, const Wire *field) { // NOLINT(misc-no-recursion)
    Decoded *trace = decoder->trace;
    Buffer text = {0};
    if (!(field->tag == PACKET_ZSTD ? unpack_zstd : unpack_zlib)(decoder, field->bytes, &text))
        decoder_note(decoder, DAMAGE_COMPRESSION_CORRUPT);
    decoder->inflated_bytes += text.length;
    if ((trace->failed |= text.failed || !ARRAY_ADD(trace->inflated, text)))
        buffer_free(&text);
    else
        read_packets(decoder, buffer_view(&text), true);
}

// The field of a packet that holds others, whole or cut. False if it has none.
static bool find_compressed(Text packet, Wire *field) {
    for (*field = wire_of(packet); wire_next(field) && !is_compressed(field->tag);) {
    }
    return is_compressed(field->tag) && field->bytes.length <= LONGEST_RECORD;
}

// What few packets have. Their state comes first, whatever the order of their fields.
static void read_more(Decoder *decoder, PacketSequence *sequence, Text message, uint64_t flags) {
    Decoded *trace = decoder->trace;
    if (wire_number(message, PACKET_FOLLOWS_LOSS) && sequence->has_begun && !wire_number(message, PACKET_IS_FIRST)) {
        decoder_note(decoder, DAMAGE_DROPPED_RECORDS);
        sequence->has_state = false;
    }
    if (flags & CLEARS_STATE || wire_number(message, PACKET_STATE_IS_CLEARED)) {
        clear_state(decoder, sequence);
        sequence->has_state = true;
    }
    for (Wire wire = wire_of(message); !trace->failed && wire_next(&wire);) {
        if (wire.tag == PACKET_INTERNED) read_interned(trace, sequence->generation, wire.bytes);
        if (wire.tag == PACKET_DEFAULTS) read_defaults(trace, sequence, wire.bytes);
        if (wire.tag == PACKET_CLOCKS) decode_clocks(decoder, sequence, wire.bytes);
        if (wire.tag == PACKET_TRACK) decode_track(decoder, sequence, wire.bytes);
        if (wire.tag == PACKET_OLD_THREAD) decode_old_thread(decoder, sequence, wire.bytes);
        if (wire.tag >= OWN_ROOT) read_own(decoder, &wire);
        for (size_t i = UNREAD_PACKETS; i < COUNT_OF(UNREAD); i++)
            decoder->unread[i] += wire.tag == UNREAD[i].tag;
    }
}

// False if it is garbled.
static bool read_packet(Decoder *decoder, Text message, bool is_inflated) { // NOLINT(misc-no-recursion)
    enum { PACKET_UID = VARINT_FIELD(3), PACKET_PID = VARINT_FIELD(79) };
    Packet packet = {0};
    Wire wire = wire_of(message);
    while (wire_next(&wire)) {
        switch (wire.tag) {
        case PACKET_TIME: packet.time = wire.value, packet.has_time = true; break;
        case PACKET_CLOCK: packet.clock = wire.value; break;
        case PACKET_SEQUENCE: packet.sequence = wire.value; break;
        case PACKET_FLAGS: packet.flags = wire.value; break;
        case PACKET_EVENT: packet.event = wire.bytes; break;
        case PACKET_CLOCKS: packet.has_clocks = packet.has_more = true; break;
        case PACKET_UID:
        case PACKET_PID: break;
        default: packet.has_more = true;
        }
    }
    if (UNLIKELY(wire.fault || message.length > LONGEST_RECORD)) return false;
    PacketSequence *sequence = sequence_of(decoder, (uint32_t)packet.sequence);
    if (!sequence) return true;
    if (UNLIKELY(packet.has_more || packet.flags & CLEARS_STATE)) read_more(decoder, sequence, message, packet.flags);
    sequence->has_begun = true;
    if (UNLIKELY(packet.flags & NEEDS_STATE && !sequence->has_state)) {
        if (packet.event.data) decoder_note(decoder, DAMAGE_BAD_ENTRY);
        return true;
    }
    // An incremental clock counts from its snapshot, whatever the time of that packet.
    int64_t time = packet.has_time && (packet.event.data || !packet.has_clocks)
                       ? decode_time(decoder, sequence, packet.clock, packet.time)
                       : NO_TIME;
    if (packet.event.data && !decoder->trace->failed) return decode_event(decoder, sequence, packet.event, time);
    if (!packet.has_more || !find_compressed(message, &wire)) return true;
    if (!is_inflated) read_compressed(decoder, &wire);
    return !is_inflated;
}

// Passes over our own events from `wire` on, and leaves them to the threads. False if there is none.
static bool skip_own_events(Decoder *decoder, Wire *wire) {
    Decoded *trace = decoder->trace;
    const char *start = wire->at, *end = start;
    for (Wire ahead = *wire; end - start < READ_BYTES && wire_next(&ahead) && ahead.tag == TRACE_PACKET &&
                             is_own_event(ahead.bytes) && ahead.bytes.length <= LONGEST_RECORD;)
        end = ahead.at;
    const PacketSequence *sequence = end > start ? sequence_of(decoder, OWN_SEQUENCE) : NULL;
    if (!sequence) return false;
    wire->at = end;
    OwnRun *last = trace->runs.count ? &trace->runs.items[trace->runs.count - 1] : NULL;
    if (last && last->packets.length < READ_BYTES && last->packets.data > decoder->last_damage &&
        last->generation == sequence->generation && last->shift == decoder->shift)
        last->packets = text_between(last->packets.data, end);
    else
        trace->failed |=
            !ARRAY_ADD(trace->runs, (OwnRun){text_between(start, end), decoder->shift, sequence->generation});
    return true;
}

static bool looks_like_packets(Text rest) {
    enum { PACKETS = 3, FIELDS = 8 };
    Wire wire = wire_of(rest);
    for (int i = 0; i < PACKETS && wire.at < wire.end; i++) {
        if (!wire_next(&wire) || wire.tag != TRACE_PACKET) return false;
        Wire inner = wire_of(wire.bytes);
        bool is_telling = false;
        for (int field = 0; field < FIELDS && wire_next(&inner); field++)
            is_telling |= inner.tag == PACKET_SEQUENCE || inner.tag == PACKET_TIME || inner.tag == PACKET_TRACK ||
                          is_compressed(inner.tag);
        if (inner.fault || !is_telling) return false;
    }
    return true;
}

// Where packets go on after damage at `at`; or the end.
static const char *find_packets(const char *at, const char *end) {
    while (++at < end && (at = memchr(at, TRACE_PACKET, (size_t)(end - at))))
        if (looks_like_packets(text_between(at, end))) return at;
    return end;
}

static void read_packets(Decoder *decoder, Text text, bool is_inflated) { // NOLINT(misc-no-recursion)
    for (Wire wire = wire_of(text); wire.at < wire.end && !decoder->trace->failed && decoder->error->status == WS_OK;) {
        const char *start = wire.at;
        if (!is_inflated) decoder->position = (uint64_t)(start - text.data);
        if (UNLIKELY(decoder->order >= MOST_ROWS || decoder->trace->arrows.count >= MOST_ROWS / 2))
            error_set(decoder->error, WS_ERROR_LIMIT, "more events than the limit of %u", MOST_ROWS);
        if (decoder->trace->flow_kinds.count && !is_inflated && skip_own_events(decoder, &wire)) continue;
        if (LIKELY(wire_next(&wire) && wire.tag == TRACE_PACKET && read_packet(decoder, wire.bytes, is_inflated)))
            continue;
        const char *next = find_packets(start, wire.end);
        if (!is_inflated) decoder->last_damage = start;
        bool is_cut = wire.fault == WIRE_CUT && next == wire.end;
        Wire packed;
        if (is_cut && !is_inflated && wire.tag == TRACE_PACKET && find_compressed(wire.bytes, &packed))
            read_compressed(decoder, &packed);
        decoder_note(decoder, is_cut ? DAMAGE_CUT : DAMAGE_JUNK);
        wire = wire_of(text_between(next, wire.end));
    }
}

bool perfetto_decode(Decoded *trace, ws_error *error) {
    Decoder decoder = {trace, error, .primary_clock = BOOT_CLOCK, .last_damage = trace->file.items};
    decoded_word(trace, TEXT(""));
    decoded_lane(trace, 0);
    read_packets(&decoder, (Text){trace->file.items, trace->file.count}, false);
    for (size_t i = 0; i < COUNT_OF(UNREAD); i++)
        if (decoder.unread[i]) unread_add(&trace->unread, text_of(UNREAD[i].words), decoder.unread[i]);
    if (!trace->failed && error->status == WS_OK) decoded_settle(trace);
    if (trace->failed || decoder.categories.failed) fail_memory(error);
    ZSTD_freeDCtx(decoder.zstd);
    map_free(&decoder.sequence_index);
    map_free(&decoder.clock_index);
    ARRAY_FREE(decoder.sequences);
    ARRAY_FREE(decoder.clocks);
    buffer_free(&decoder.categories);
    return error->status == WS_OK;
}
