// Tracks and their events.
#include <math.h>

#include "base/checksum.h"
#include "timeline/formats/perfetto/sequence.h"

static void read_task(Decoded *trace, Lane *lane, Text message, bool is_thread) {
    lane->has_pid = true;
    lane->has_tid = is_thread;
    for (Wire wire = wire_of(message); wire_next(&wire);) {
        if (wire.tag == TASK_PID) lane->pid = (int64_t)wire.value;
        if (is_thread && wire.tag == THREAD_TID) lane->tid = (int64_t)wire.value;
        if (is_thread && wire.tag == THREAD_NAME && wire.bytes.length) lane->name = decoded_word(trace, wire.bytes);
        if (!is_thread && wire.tag == PROCESS_NAME && wire.bytes.length)
            lane->process_name = decoded_word(trace, wire.bytes);
    }
}

static void read_counter(Lane *lane, Text message) {
    int64_t unit = (int64_t)wire_number(message, COUNTER_UNIT);
    lane->unit = unit > 0 ? (double)unit : 1;
    lane->is_incremental = wire_number(message, COUNTER_IS_INCREMENTAL);
    lane->is_thread_clock = wire_number(message, COUNTER_BUILT_IN);
}

static void adopt_thread(PacketSequence *sequence, uint32_t lane, Text descriptor) {
    sequence->thread = lane;
    sequence->microseconds = wire_number(descriptor, THREAD_FIRST_MICROSECONDS);
}

void decode_track(Decoder *decoder, PacketSequence *sequence, Text message) {
    Decoded *trace = decoder->trace;
    uint32_t index = decoded_lane(trace, wire_number(message, TRACK_UUID));
    Lane *lane = &trace->lanes.items[index];
    Wire wire = wire_of(message);
    while (wire_next(&wire)) {
        switch (wire.tag) {
        case TRACK_NAME:
        case TRACK_STATIC_NAME:
        case TRACK_ATRACE_NAME:
        case OWN_COUNTER: lane->name = decoded_word(trace, wire.bytes); break;
        case TRACK_PARENT: lane->parent = wire.value; break;
        case TRACK_PROCESS: read_task(trace, lane, wire.bytes, false); break;
        case TRACK_THREAD:
            read_task(trace, lane, wire.bytes, true);
            if (sequence->has_state) adopt_thread(sequence, index, wire.bytes);
            break;
        case TRACK_COUNTER: read_counter(lane, wire.bytes); break;
        case OWN_PID: lane->is_ours = true, lane->pid_word = decoded_word(trace, wire.bytes); break;
        case OWN_TID: lane->tid_word = decoded_word(trace, wire.bytes); break;
        case OWN_USE: lane->use = (uint8_t)(wire.value % LANE_USES); break;
        case OWN_SERIES: lane->series = decoded_word(trace, wire.bytes); break;
        case OWN_CATEGORY: lane->category = decoded_word(trace, wire.bytes); break;
        default: break;
        }
    }
    if (wire.fault) decoder_note(decoder, DAMAGE_JUNK);
}

// For tracks and flows that the file gives no id of their own.
static uint64_t id_of_key(uint64_t first, uint64_t second, uint64_t third) {
    uint64_t key[] = {first, second, third};
    return checksum_of((Text){(const char *)key, sizeof key});
}

static uint32_t lane_of_thread(Decoded *trace, uint64_t pid, uint64_t tid) {
    uint32_t index = decoded_lane(trace, id_of_key(pid, tid, UINT64_MAX));
    Lane *lane = &trace->lanes.items[index];
    lane->has_pid = lane->has_tid = true;
    lane->pid = (int64_t)pid, lane->tid = (int64_t)tid;
    return index;
}

void decode_old_thread(Decoder *decoder, PacketSequence *sequence, Text message) {
    Decoded *trace = decoder->trace;
    uint32_t lane = lane_of_thread(trace, wire_number(message, TASK_PID), wire_number(message, THREAD_TID));
    read_task(trace, &trace->lanes.items[lane], message, true);
    adopt_thread(sequence, lane, message);
}

typedef struct Fields {
    Item item;
    Text legacy;
    bool has_arguments, has_flows, has_extras, has_track;
} Fields;

static uint32_t word_by_id(Decoder *decoder, const Item *item, int dictionary, uint64_t id) {
    uint32_t word = map_get(&decoder->trace->generations.items[item->message.generation].words[dictionary], id);
    if (LIKELY(word != NONE)) return word;
    decoder_note(decoder, DAMAGE_NO_NAME);
    return 0;
}

static void add_category(Decoder *decoder, Item *item, uint32_t word) {
    enum { LONGEST_LIST = 1024 };
    Decoded *trace = decoder->trace;
    if (LIKELY(!item->category)) {
        item->category = word;
        return;
    }
    Text list = trace->words.items[item->category].text, more = trace->words.items[word].text;
    if (list.length + more.length > LONGEST_LIST) return;
    decoder->categories.length = 0;
    buffer_format(&decoder->categories, "%.*s,%.*s", TEXT_ARGS(list), TEXT_ARGS(more));
    item->category = decoded_word(trace, buffer_view(&decoder->categories));
}

static int64_t time_of_microseconds(uint64_t microseconds) {
    return microseconds <= TIME_LIMIT / 1000 ? (int64_t)microseconds * 1000 : NO_TIME;
}

// An event's own time is on the monotonic clock.
static int64_t time_of_event(Decoder *decoder, const PacketSequence *sequence, uint64_t microseconds) {
    int64_t count = time_of_microseconds(microseconds);
    return count == NO_TIME ? NO_TIME : decode_time(decoder, sequence, MONOTONIC_CLOCK, (uint64_t)count);
}

static bool is_packed_list(uint64_t tag) {
    static const uint64_t LISTS[] = {EVENT_CATEGORY_ID, EVENT_EXTRA_VALUE, EVENT_EXTRA_REAL_VALUE, EVENT_FLOW,
                                     EVENT_FLOW_END,    EVENT_OLD_FLOW,    EVENT_OLD_FLOW_END};
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        if (tag == BYTES_FIELD(LISTS[i] >> 3)) return true;
    return false;
}

ALWAYS_INLINE bool read_fields(Decoder *decoder, PacketSequence *sequence, Text message, Fields *fields) {
    Decoded *trace = decoder->trace;
    Item *item = &fields->item;
    Wire wire = wire_of(message);
    while (wire_next(&wire)) {
        switch (wire.tag) {
        case EVENT_ARGUMENT: fields->has_arguments = true; break;
        case EVENT_TYPE: item->type = (uint8_t)MIN(wire.value, (uint64_t)UINT8_MAX); break;
        case EVENT_TRACK: item->lane = decoded_lane(trace, wire.value), fields->has_track = true; break;
        case EVENT_NAME_ID: item->name = word_by_id(decoder, item, OF_NAMES, wire.value); break;
        case EVENT_NAME: item->name = decoded_word(trace, wire.bytes); break;
        case EVENT_CATEGORY_ID:
            add_category(decoder, item, word_by_id(decoder, item, OF_CATEGORIES, wire.value));
            break;
        case EVENT_CATEGORY: add_category(decoder, item, decoded_word(trace, wire.bytes)); break;
        case EVENT_VALUE: item->value = (double)(int64_t)wire.value; break;
        case EVENT_REAL_VALUE: item->value = wire_real(wire.value); break;
        case EVENT_LEGACY: fields->legacy = wire.bytes; break;
        case EVENT_MICROSECONDS:
            if (wire.value) item->time = time_of_event(decoder, sequence, wire.value);
            break;
        case EVENT_MORE_MICROSECONDS:
            item->time = time_of_event(decoder, sequence, sequence->microseconds += wire.value);
            break;
        case EVENT_EXTRA_VALUE:
        case EVENT_EXTRA_REAL_VALUE: fields->has_extras = true; break;
        case EVENT_FLOW:
        case EVENT_FLOW_END:
        case EVENT_OLD_FLOW:
        case EVENT_OLD_FLOW_END: fields->has_flows = true; break;
        default: decoder->unread[UNREAD_LISTS] += is_packed_list(wire.tag);
        }
    }
    return !wire.fault;
}

// A slice does not hold the moment of its end, so a flow there goes just before it.
static void add_arrow(Decoded *trace, const Item *item, uint64_t id, char phase) {
    uint32_t open = trace->lanes.items[item->lane].open;
    bool is_late = item->type == TYPE_END && item->time > (open == NONE ? -TIME_LIMIT : trace->items.items[open].time);
    trace->failed |= !ARRAY_ADD(trace->arrows, (Arrow){item->time - is_late, id, item->lane, phase});
}

static void add_arrows(Decoded *trace, const Item *item, Text message) {
    for (Wire wire = wire_of(message); wire_next(&wire);) {
        bool is_end = wire.tag == EVENT_FLOW_END || wire.tag == EVENT_OLD_FLOW_END;
        if (is_end || wire.tag == EVENT_FLOW || wire.tag == EVENT_OLD_FLOW)
            add_arrow(trace, item, wire.value, is_end ? 'f' : 0);
    }
}

// A thread's CPU time and instructions come with every event, and are no samples of anything.
static void add_sample(Decoded *trace, Item item) {
    Lane *lane = &trace->lanes.items[item.lane];
    if (lane->is_thread_clock) return;
    if (!lane->is_incremental || lane->generation != item.message.generation) lane->sum = 0;
    lane->generation = item.message.generation;
    item.value = lane->sum += item.value * lane->unit;
    item.type = TYPE_COUNTER;
    trace->failed |= isfinite(item.value) && !ARRAY_ADD(trace->items, item);
}

static bool next_with_tag(Wire *wire, uint64_t tag) {
    while (wire_next(wire))
        if (wire->tag == tag) return true;
    return false;
}

static void add_extra_samples(Decoded *trace, Item item, Text message, Text defaults, bool are_real) {
    uint64_t of_track = are_real ? EVENT_EXTRA_REAL_TRACK : EVENT_EXTRA_TRACK;
    Wire values = wire_of(message), tracks = values;
    tracks = wire_of(next_with_tag(&tracks, of_track) ? message : defaults);
    while (next_with_tag(&tracks, of_track) &&
           next_with_tag(&values, are_real ? EVENT_EXTRA_REAL_VALUE : EVENT_EXTRA_VALUE)) {
        item.lane = decoded_lane(trace, tracks.value);
        item.value = are_real ? wire_real(values.value) : (double)(int64_t)values.value;
        add_sample(trace, item);
    }
}

// An old event can be written on behalf of another thread, or of another process and none of its threads.
static uint32_t lane_of_trackless(Decoded *trace, const PacketSequence *sequence, const Fields *fields) {
    Text legacy = fields->legacy.data ? fields->legacy : TEXT("");
    const Lane *own = &trace->lanes.items[sequence->thread];
    uint64_t pid = wire_number(legacy, LEGACY_PID), tid = wire_number(legacy, LEGACY_TID);
    if (!pid && !tid) return fields->has_track && fields->item.type ? 0 : sequence->thread;
    if (!pid) pid = (uint64_t)own->pid;
    if (pid == (uint64_t)own->pid && tid == (uint64_t)own->tid) return sequence->thread;
    return lane_of_thread(trace, pid, tid ? tid : UINT64_MAX);
}

static void add_legacy_arrows(Decoded *trace, const Item *item, Text legacy, int phase, uint64_t id) {
    uint64_t direction = wire_number(legacy, LEGACY_FLOW_DIRECTION);
    if (strchr("stf", phase))
        add_arrow(trace, item, id_of_key(id, item->category, item->name), (char)(phase == 't' ? 0 : phase));
    if (direction)
        add_arrow(trace, item, wire_number(legacy, LEGACY_FLOW),
                  (char)(direction == LEGACY_FLOW_OUT  ? 's'
                         : direction == LEGACY_FLOW_IN ? 'f'
                                                       : 0));
}

// Its id counts within a scope, and within its category or, for the older phases, its name.
static void move_to_async_lane(Decoded *trace, Item *item, Text legacy, int phase, uint64_t id) {
    Lane thread = trace->lanes.items[item->lane];
    Text scope = wire_bytes(legacy, LEGACY_SCOPE);
    uint64_t within = scope.length                   ? key_pair(decoded_word(trace, scope), item->category)
                      : phase == 'S' || phase == 'F' ? item->name
                                                     : item->category;
    item->lane =
        decoded_lane(trace, id_of_key(id, within, wire_number(legacy, LEGACY_LOCAL_ID) ? (uint64_t)thread.pid : 0));
    Lane *own = &trace->lanes.items[item->lane];
    if (own->use != LANE_OF_SPANS) own->use = LANE_OF_SPANS, own->parent = thread.uuid;
}

// A Chrome event in protobuf's clothes. Async ones get a lane for each id.
static void read_legacy(Decoder *decoder, Item *item, Text legacy) {
    Decoded *trace = decoder->trace;
    uint64_t phase = wire_number(legacy, LEGACY_PHASE), name = wire_number(legacy, LEGACY_NAME_ID),
             id = wire_number(legacy, LEGACY_ID) ^ wire_number(legacy, LEGACY_GLOBAL_ID) ^
                  wire_number(legacy, LEGACY_LOCAL_ID);
    if (name) item->name = word_by_id(decoder, item, OF_NAMES, name);
    if (item->type || !phase || phase > INT8_MAX) return;
    item->type = strchr("BXbS", (int)phase)     ? TYPE_BEGIN
                 : strchr("EeF", (int)phase)    ? TYPE_END
                 : strchr("iIRnTp", (int)phase) ? TYPE_INSTANT
                                                : TYPE_UNSAID;
    item->is_whole = phase == 'X';
    int64_t duration = time_of_microseconds(wire_number(legacy, LEGACY_MICROSECONDS));
    if (item->is_whole) item->end = item->time + MAX(duration, 0);
    decoder->unread[UNREAD_EVENTS] += item->type == TYPE_UNSAID && !strchr("stf", (int)phase);
    add_legacy_arrows(trace, item, legacy, (int)phase, id);
    if (strchr("bSeF", (int)phase)) move_to_async_lane(trace, item, legacy, (int)phase, id);
}

ALWAYS_INLINE void add_end(Decoded *trace, Lane *lane, const Fields *fields) {
    const Item *end = &fields->item;
    uint32_t ending = NONE;
    lane->is_disordered |= lane->open == NONE;
    if (UNLIKELY(fields->has_arguments || lane->open == NONE)) {
        Ending row = {end->time, end->message, lane->open == NONE ? end->lane : NONE, end->order};
        if ((trace->failed |= !ARRAY_ADD(trace->endings, row))) return;
        ending = (uint32_t)trace->endings.count - 1;
    }
    if (lane->open == NONE) return;
    Item *item = &trace->items.items[lane->open];
    lane->open = item->outer;
    item->end = end->time;
    item->end_order = end->order;
    item->ending = ending;
}

bool decode_event(Decoder *decoder, PacketSequence *sequence, Text message, int64_t time) {
    Decoded *trace = decoder->trace;
    Fields fields = {{time, .message = {message.data, (uint32_t)message.length, sequence->generation},
                      .lane = sequence->lane, .ending = NONE, .order = decoder->order++}};
    Item *item = &fields.item;
    if (UNLIKELY(!read_fields(decoder, sequence, message, &fields))) return false;
    if (UNLIKELY(item->time == NO_TIME)) {
        decoder_note(decoder, DAMAGE_BAD_ENTRY);
        return true;
    }
    if (UNLIKELY(!item->lane)) item->lane = lane_of_trackless(trace, sequence, &fields);
    if (UNLIKELY(fields.legacy.data)) read_legacy(decoder, item, fields.legacy);
    if (fields.has_flows) add_arrows(trace, item, message);
    for (int are_real = 0; fields.has_extras && are_real < 2; are_real++)
        add_extra_samples(trace, *item, message, sequence->event_defaults, are_real);
    if (item->type == TYPE_COUNTER) add_sample(trace, *item);
    if (item->type == TYPE_UNSAID || item->type >= TYPE_COUNTER) {
        decoder->unread[UNREAD_EVENTS] += item->type > TYPE_COUNTER;
        return true;
    }
    Lane *lane = &trace->lanes.items[item->lane];
    lane->is_used = true;
    trace->latest = MAX(trace->latest, item->time);
    if (item->type != TYPE_INSTANT && !item->is_whole) {
        lane->is_disordered |= item->time < lane->latest;
        lane->latest = item->time;
        item->end = NO_TIME;
    }
    if (item->type == TYPE_END) {
        add_end(trace, lane, &fields);
        return true;
    }
    if (!fields.has_arguments) item->message.length = 0;
    bool opens = item->type == TYPE_BEGIN && !item->is_whole;
    if (opens) item->outer = lane->open;
    trace->failed |= !ARRAY_ADD(trace->items, *item);
    if (opens && !trace->failed) lane->open = (uint32_t)trace->items.count - 1;
    return true;
}
