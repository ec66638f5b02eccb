// The line of a flight-recorder dump.
#include "ranks/saved.h"

// The numbers of a lane, which its calls follow; and those of a call.
enum { GROUP, ABOUT, MEMBERS, KIND, OWN, PEER, LAST, COUNT, FIRST_TIME, LAST_TIME, LANE_ITEMS };
enum { NUMBER, SEQUENCE, ORDER, TIME, INPUTS, OUTPUTS, OPERATION, TYPE, SHAPES, PLACE, STATE, CALL_ITEMS };

void saved_dump_write(Buffer *out, const Flight *flight, Input input) {
    const Dump *dump = flight->dumps.items;
    line_begin(out, VERSION_OF_DUMPS, input, &(Damage){0}, &flight->names);
    buffer_format(out, ",\"dump\":{\"rank\":%u,\"leastWorld\":%u,\"hasWrapped\":%s,\"lanes\":[", dump->rank,
                  dump->least_world, dump->has_wrapped ? "true" : "false");
    for (const Lane *lane = dump_lanes(flight, dump); lane < dump_lanes(flight, dump) + dump->lane_count; lane++) {
        line_begin_row(out,
                       (int64_t[LANE_ITEMS]){lane->group, lane->about, lane->members, lane->kind, lane->own, lane->peer,
                                             lane->last, lane->count, lane->first_time, lane->last_time},
                       LANE_ITEMS);
        for (const Call *call = lane_calls(flight, lane); call < lane_calls(flight, lane) + lane->call_count; call++) {
            line_begin_row(out,
                           (int64_t[CALL_ITEMS]){call->number, call->sequence, call->order, call->time, call->inputs,
                                                 call->outputs, call->operation, call->type, call->shapes, call->place,
                                                 call->state},
                           CALL_ITEMS);
            buffer_char(out, ']');
        }
        buffer_char(out, ']');
    }
    buffer_string(out, "]}}\n");
}

// Such numbers can be added and subtracted without overflow.
static bool are_counts(const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < 0 || numbers[i] > TIME_LIMIT) return false;
    return true;
}

static bool read_call(LineReader *reader, Flight *flight, Value list) {
    int64_t items[CALL_ITEMS];
    Cursor row = cursor_of_list(list);
    if (line_read_numbers(&row, items, CALL_ITEMS) < CALL_ITEMS || !are_counts(items, ORDER) ||
        !are_counts(&items[TIME], 1) || (uint64_t)items[STATE] >= CALL_STATES)
        return false;
    Call call = {items[NUMBER],
                 items[SEQUENCE],
                 items[ORDER],
                 items[TIME],
                 items[INPUTS],
                 items[OUTPUTS],
                 .state = (CallState)items[STATE]};
    return line_map_name(reader, items[OPERATION], &call.operation) && line_map_name(reader, items[TYPE], &call.type) &&
           line_map_name(reader, items[SHAPES], &call.shapes) && line_map_name(reader, items[PLACE], &call.place) &&
           (ARRAY_ADD(flight->calls, call) || fail_memory(reader->error));
}

static bool read_lane(LineReader *reader, Flight *flight, Value list) {
    enum { MOST_CALLS = KEPT_PAST_CALLS + KEPT_OPEN_CALLS + 1 };
    int64_t items[LANE_ITEMS];
    Cursor row = cursor_of_list(list);
    if (line_read_numbers(&row, items, LANE_ITEMS) < LANE_ITEMS || !are_counts(items, LANE_ITEMS) ||
        items[KIND] >= LANE_KINDS || MAX(items[OWN], items[PEER]) >= MOST_RANKS)
        return false;
    Lane lane = {.kind = (LaneKind)items[KIND],
                 (uint32_t)items[OWN],
                 (uint32_t)items[PEER],
                 items[LAST],
                 items[COUNT],
                 items[FIRST_TIME],
                 items[LAST_TIME],
                 (uint32_t)flight->calls.count};
    bool ok = line_map_name(reader, items[GROUP], &lane.group) && line_map_name(reader, items[ABOUT], &lane.about) &&
              line_map_name(reader, items[MEMBERS], &lane.members);
    for (Value call; ok && cursor_item(&row, &call); lane.call_count++)
        ok = lane.call_count < MOST_CALLS && read_call(reader, flight, call);
    return ok && lane.call_count && (ARRAY_ADD(flight->lanes, lane) || fail_memory(reader->error));
}

bool saved_dump_read(Value line, Flight *flight, ws_error *error) {
    LineReader reader = {&flight->names, error};
    Value object = value_member(line, "dump"), lane;
    size_t lanes = flight->lanes.count, calls = flight->calls.count;
    uint64_t rank = 0, least_world = 0;
    int64_t entries = 0;
    bool ok = line_open(&reader, line) && value_to_uint(value_member(object, "rank"), &rank) && rank < MOST_RANKS &&
              value_to_uint(value_member(object, "leastWorld"), &least_world) && least_world <= MOST_RANKS &&
              value_to_int(value_member(line, "records"), &entries) && entries >= 0;
    for (Cursor cursor = cursor_of_list(value_member(object, "lanes")); ok && cursor_item(&cursor, &lane);)
        ok = read_lane(&reader, flight, lane);
    Dump dump = {(uint32_t)rank, (uint32_t)least_world, reader.path, value_is_true(value_member(object, "hasWrapped")),
                 entries,        (uint32_t)lanes};
    if (ok && (flight_add_dump(flight, dump) || fail_memory(error))) return line_end(&reader, true);
    flight->lanes.count = lanes;
    flight->calls.count = calls;
    return line_end(&reader, false);
}
