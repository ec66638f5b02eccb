#include "analysis/flight/roster.h"

void roster_leave_out(Roster *roster, uint32_t dump, const char *code, const char *format, ...) {
    if (roster->is_left_out.items[dump]) return;
    roster->is_left_out.items[dump] = true;
    Buffer words = {0};
    buffer_string(&words, "left out: ");
    va_list args;
    va_start(args, format);
    buffer_vformat(&words, format, args);
    va_end(args);
    ws_result *result = roster->result;
    result_add_warning(result, text_of(code), buffer_view(&words), 1);
    result->failed |= words.failed;
    if (!result->failed)
        result->warnings.items[result->warnings.count - 1].input = roster->flight->dumps.items[dump].input;
    buffer_free(&words);
}

static bool is_whole_job(const Flight *flight, const Lane *lane) {
    return text_is(flight_text(flight, lane->about), "default_pg") ||
           (lane->about == UNNAMED && text_is(flight_text(flight, lane->group), "0"));
}

// Groups that were split from one another can share a name, so their members tell them apart.
static bool gather_groups(Roster *roster) {
    const Flight *flight = roster->flight;
    Map index = {0};
    bool ok = ARRAY_EXTEND(roster->dump_of_lane, flight->lanes.count) &&
              ARRAY_EXTEND(roster->group_of_lane, flight->lanes.count);
    for (uint32_t at = 0; ok && at < flight->dumps.count; at++) {
        const Dump *dump = &flight->dumps.items[at];
        for (uint32_t i = dump->first_lane; ok && i < dump->first_lane + dump->lane_count; i++) {
            const Lane *lane = &flight->lanes.items[i];
            bool is_whole = is_whole_job(flight, lane);
            uint64_t key = key_pair(lane->group, is_whole ? NONE : lane->members);
            uint32_t group = map_get(&index, key);
            if (group == NONE) {
                group = (uint32_t)roster->groups.count;
                ok = map_put(&index, key, group) &&
                     ARRAY_ADD(roster->groups,
                               (Group){lane->group, lane->about, is_whole ? UNNAMED : lane->members, is_whole});
            }
            roster->dump_of_lane.items[i] = at;
            roster->group_of_lane.items[i] = group;
            ok = ok && (lane->kind != LANE_OF_COLLECTIVES || ARRAY_ADD(roster->groups.items[group].lanes, i));
        }
    }
    map_free(&index);
    return ok;
}

// The size that the group of all ranks is listed with, or else the least that holds every rank that is mentioned.
static uint32_t job_size(Roster *roster) {
    const Flight *flight = roster->flight;
    uint32_t least = 0, listed = 0;
    for (size_t i = 0; i < flight->dumps.count; i++) {
        const Dump *dump = &flight->dumps.items[i];
        least = MAX(least, dump->rank + 1);
        if (roster->is_left_out.items[i]) continue;
        least = MAX(least, dump->least_world);
        for (const Lane *lane = dump_lanes(flight, dump); lane < dump_lanes(flight, dump) + dump->lane_count; lane++)
            if (lane->members != UNNAMED && is_whole_job(flight, lane)) listed = MAX(listed, dump->least_world);
    }
    for (size_t i = 0; i < flight->unreadable.count; i++)
        least = MAX(least, flight->unreadable.items[i] + 1);
    roster->is_size_listed = listed;
    return listed ? listed : least;
}

static bool seat_dumps(Roster *roster) {
    const Flight *flight = roster->flight;
    uint32_t size = job_size(roster);
    if (!ARRAY_RESIZE(roster->dump_of, size)) return false;
    memset(roster->dump_of.items, 0xff, size * sizeof(uint32_t));
    for (uint32_t i = 0; i < flight->dumps.count; i++) {
        uint32_t rank = flight->dumps.items[i].rank;
        if (rank >= size)
            roster_leave_out(roster, i, "foreign-dump", "the job has %u ranks, so it has no rank %u", size, rank);
        else if (roster_dump(roster, rank))
            roster_leave_out(roster, i, "repeated-rank", "%.*s is rank %u too",
                             TEXT_ARGS(flight_text(flight, roster_dump(roster, rank)->path)), rank);
        if (roster->is_left_out.items[i]) continue;
        roster->dump_of.items[rank] = i;
        roster->believed++;
    }
    return true;
}

static bool infer_members(Roster *roster) {
    const Flight *flight = roster->flight;
    for (uint32_t i = 0; i < flight->lanes.count; i++) {
        const Lane *lane = &flight->lanes.items[i];
        uint32_t index = roster_group_of(roster, lane), rank = flight->dumps.items[roster->dump_of_lane.items[i]].rank;
        Group *group = &roster->groups.items[index];
        if (group_is_known(group) || !roster_believes_lane(roster, i)) continue;
        if (!ARRAY_ADD(group->members, rank) ||
            (lane->kind != LANE_OF_COLLECTIVES && !map_put(&roster->rank_at, key_pair(index, lane->own), rank)))
            return false;
    }
    return true;
}

static bool list_members(Roster *roster, Group *group) {
    bool is_used = !group->lanes.count;
    for (size_t i = 0; i < group->lanes.count; i++)
        is_used |= roster_believes_lane(roster, group->lanes.items[i]);
    if (!is_used) return true;
    if (!group_is_known(group)) ranges_order(&group->members);
    for (uint32_t rank = 0; group->is_whole && rank < roster->dump_of.count; rank++)
        if (!ARRAY_ADD(group->members, rank)) return false;
    if (!ranges_read(flight_text(roster->flight, group->listed), &group->members)) return false;
    size_t kept = 0;
    group->least_last = INT64_MAX;
    for (size_t i = 0; i < group->members.count; i++) {
        uint32_t rank = group->members.items[i];
        if (rank < roster->dump_of.count) group->members.items[kept++] = rank;
        const Dump *dump = roster_dump(roster, rank);
        const Lane *lane = dump ? dump_find_lane(roster->flight, dump, (Lane){group->name}) : NULL;
        if (lane || (dump && !dump->has_wrapped)) group->least_last = MIN(group->least_last, lane ? lane->last : 0);
    }
    group->members.count = kept;
    return true;
}

bool roster_make(Roster *roster, const Flight *flight, ws_result *result) {
    *roster = (Roster){flight, result};
    bool ok = ARRAY_EXTEND(roster->is_left_out, flight->dumps.count) && gather_groups(roster) &&
              roster_screen(roster) && seat_dumps(roster) && infer_members(roster);
    for (size_t i = 0; ok && i < roster->groups.count; i++)
        ok = list_members(roster, &roster->groups.items[i]);
    return ok;
}

uint32_t roster_rank_at(const Roster *roster, uint32_t group, uint32_t position) {
    const Group *about = &roster->groups.items[group];
    if (!group_is_known(about)) return map_get(&roster->rank_at, key_pair(group, position));
    return position < about->members.count ? about->members.items[position] : NONE;
}

void roster_free(Roster *roster) {
    for (size_t i = 0; i < roster->groups.count; i++) {
        ARRAY_FREE(roster->groups.items[i].members);
        ARRAY_FREE(roster->groups.items[i].lanes);
    }
    ARRAY_FREE(roster->dump_of);
    ARRAY_FREE(roster->dump_of_lane);
    ARRAY_FREE(roster->group_of_lane);
    ARRAY_FREE(roster->groups);
    ARRAY_FREE(roster->is_left_out);
    map_free(&roster->rank_at);
}
