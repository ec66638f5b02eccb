#include "analysis/flight/waits.h"

// A call that has ended although a member never entered it must have failed, so it holds its rank as an open one does.
static const Call *first_unfinished(const Roster *roster, const Lane *lane) {
    const Flight *flight = roster->flight;
    int64_t least_last = roster->groups.items[roster_group_of(roster, lane)].least_last;
    for (const Call *call = lane_calls(flight, lane); call < lane_calls(flight, lane) + lane->call_count; call++)
        if (call_is_open(call) ||
            (call->state == CALL_ENDED && lane->kind == LANE_OF_COLLECTIVES && call->number > least_last))
            return call;
    return NULL;
}

static void place_party(const Roster *roster, const Dump *dump, Party *party) {
    const Flight *flight = roster->flight;
    Party latest = {0};
    for (const Lane *lane = dump_lanes(flight, dump); lane < dump_lanes(flight, dump) + dump->lane_count; lane++) {
        const Call *call = first_unfinished(roster, lane), *last = lane_calls(flight, lane) + lane->call_count - 1;
        if (call && (!party->call || call->order < party->call->order)) *party = (Party){lane, call};
        if (!latest.call || last->order > latest.call->order) latest = (Party){lane, last};
    }
    if (!party->call) *party = latest;
}

// NONE if memory is short.
static uint32_t add_meeting(Waits *waits, const Lane *lane, const Call *call, uint32_t rank) {
    Meeting meeting = {roster_group_of(waits->roster, lane), lane, call, (uint32_t)waits->waits.count};
    bool ok = lane->kind == LANE_OF_COLLECTIVES ? meet_in_collective(waits, &meeting)
                                                : meet_in_message(waits, &meeting, rank);
    meeting.wait_count = (uint32_t)waits->waits.count - meeting.first_wait;
    return ok && ARRAY_ADD(waits->meetings, meeting) ? (uint32_t)waits->meetings.count - 1 : NONE;
}

static bool must_have_failed(const Waits *waits, const Meeting *meeting) {
    for (size_t i = 0; i < meeting->wait_count; i++) {
        const Wait *wait = &meeting_waits(waits, meeting)[i];
        if (wait->delay == DELAY_DIFFERS || (wait->delay == DELAY_NOT_ENTERED && !wait->is_doubtful)) return true;
    }
    return false;
}

static bool hold_in_collective(Waits *waits, Symbols *keys, Indexes *by_key, uint32_t rank) {
    const Party *party = &waits->parties.items[rank];
    int64_t key[] = {roster_group_of(waits->roster, party->lane), party->call->number};
    uint32_t id = symbols_id(keys, (Text){(const char *)key, sizeof key});
    if (id == NONE || (id == by_key->count && !ARRAY_ADD(*by_key, add_meeting(waits, party->lane, party->call, rank))))
        return false;
    uint32_t index = by_key->items[id]; // NOLINT(clang-analyzer-core.NullDereference): ids count up from 0
    if (index == NONE) return false;
    Meeting *meeting = &waits->meetings.items[index];
    meeting->is_open |= call_is_open(party->call);
    return (!call_is_open(party->call) && !must_have_failed(waits, meeting)) || ARRAY_ADD(waits->held_in, index);
}

static bool hold_in_messages(Waits *waits, uint32_t rank) {
    const Flight *flight = waits->flight;
    const Dump *dump = roster_dump(waits->roster, rank);
    for (const Lane *lane = dump_lanes(flight, dump); lane < dump_lanes(flight, dump) + dump->lane_count; lane++) {
        for (const Call *call = lane_calls(flight, lane); call < lane_calls(flight, lane) + lane->call_count; call++) {
            if (lane->kind == LANE_OF_COLLECTIVES || !call_is_open(call) ||
                call->order != waits->parties.items[rank].call->order)
                continue;
            uint32_t meeting = add_meeting(waits, lane, call, rank);
            if (meeting == NONE || !ARRAY_ADD(waits->held_in, meeting)) return false;
        }
    }
    return true;
}

bool waits_find(Waits *waits, const Roster *roster) {
    *waits = (Waits){roster->flight, roster};
    Symbols keys = {0};
    Indexes by_key = {0};
    bool ok = ARRAY_EXTEND(waits->parties, roster->dump_of.count) && ARRAY_RESERVE(waits->waits, 1);
    for (uint32_t rank = 0; ok && rank < waits->parties.count; rank++)
        if (roster_dump(roster, rank)) place_party(roster, roster_dump(roster, rank), &waits->parties.items[rank]);
    for (uint32_t rank = 0; ok && rank < waits->parties.count; rank++) {
        Party *party = &waits->parties.items[rank];
        party->first_meeting = (uint32_t)waits->held_in.count;
        if (!party->call || party->call->state == CALL_COMPLETED) continue;
        ok = party->lane->kind == LANE_OF_COLLECTIVES ? hold_in_collective(waits, &keys, &by_key, rank)
                                                      : hold_in_messages(waits, rank);
        party->meeting_count = (uint32_t)waits->held_in.count - party->first_meeting;
    }
    symbols_free(&keys);
    ARRAY_FREE(by_key);
    return ok;
}

void waits_free(Waits *waits) {
    ARRAY_FREE(waits->parties);
    ARRAY_FREE(waits->meetings);
    ARRAY_FREE(waits->waits);
    ARRAY_FREE(waits->held_in);
}
