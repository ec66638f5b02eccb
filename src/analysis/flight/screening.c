// Dumps that must not be believed. A rank that dies leaves the file of an earlier run in place, and that would pass for
// a rank that is absent.
#include <inttypes.h>

#include "analysis/flight/roster.h"
#include "base/sort.h"
#include "base/units.h"

// Ranks that finished this many collectives together were running at the same time.
enum { SHARED_CALLS = 3 };
#define CLOCK_SLACK INT64_C(5000000000)

static const Lane *lane_in(const Roster *roster, const Group *group, size_t index) {
    uint32_t lane = group->lanes.items[index];
    return roster_believes_lane(roster, lane) ? &roster->flight->lanes.items[lane] : NULL;
}

static uint32_t dump_in(const Roster *roster, const Group *group, size_t index) {
    return roster->dump_of_lane.items[group->lanes.items[index]];
}

static void screen_by_members(Roster *roster, const Group *group) {
    uint32_t usual = UNNAMED;
    size_t lead = 0;
    for (size_t i = 0; i < group->lanes.count; i++) {
        const Lane *lane = lane_in(roster, group, i);
        if (!lane || lane->members == UNNAMED) continue;
        if (!lead) usual = lane->members;
        lead = lane->members == usual ? lead + 1 : lead - 1;
    }
    for (size_t i = 0; i < group->lanes.count; i++) {
        const Lane *lane = lane_in(roster, group, i);
        if (lane && lane->members != UNNAMED && lane->members != usual)
            roster_leave_out(roster, dump_in(roster, group, i), "foreign-dump",
                             "it is of a job with ranks %.*s, and the others have %.*s",
                             TEXT_ARGS(flight_text(roster->flight, lane->members)),
                             TEXT_ARGS(flight_text(roster->flight, usual)));
    }
}

static bool has_history(const Flight *flight, const Lane *lane) {
    const Call *open = lane_first_open(flight, lane);
    return lane->first_time && lane->count - (open ? lane->last - open->number + 1 : 0) >= SHARED_CALLS;
}

static int64_t time_apart(const Lane *a, const Lane *b) {
    return MAX(a->first_time - b->last_time, b->first_time - a->last_time);
}

// Another run would hardly be stuck in the very same call, so then it is the clock that is off.
static bool is_stuck_alike(const Flight *flight, const Lane *a, const Lane *b) {
    const Call *own = lane_first_open(flight, a), *other = lane_first_open(flight, b);
    return own && other && own->number == other->number && own->operation == other->operation;
}

static bool is_apart(const Flight *flight, const Lane *lane, const Lane *usual) {
    return time_apart(lane, usual) > CLOCK_SLACK && !is_stuck_alike(flight, lane, usual);
}

static bool screen_by_time(Roster *roster, const Group *group, KeyedArray *order) {
    const Flight *flight = roster->flight;
    order->count = 0;
    for (uint32_t i = 0; i < group->lanes.count; i++) {
        const Lane *lane = lane_in(roster, group, i);
        if (lane && has_history(flight, lane) && !ARRAY_ADD(*order, (Keyed){lane->last_time, i})) return false;
    }
    if (!sort_keyed(order)) return false;
    if (order->count < 2) return true;
    const Lane *usual = lane_in(roster, group, order->items[order->count / 2].index);
    size_t apart = 0;
    for (size_t i = 0; i < order->count; i++)
        apart += is_apart(flight, lane_in(roster, group, order->items[i].index), usual);
    roster->are_times_apart |= 2 * apart >= order->count;
    for (size_t i = 0; 2 * apart < order->count && i < order->count; i++) {
        const Lane *lane = lane_in(roster, group, order->items[i].index);
        if (lane && is_apart(flight, lane, usual))
            roster_leave_out(roster, dump_in(roster, group, order->items[i].index), "foreign-dump",
                             "its calls were made %s %s those of the other ranks, so it is of another run, or its "
                             "clock is wrong",
                             figure_time(time_apart(lane, usual)).text,
                             lane->last_time < usual->first_time ? "before" : "after");
    }
    return true;
}

// The latest collective that every member must have reached, since a rank got through it. Calls that merely ended may
// have timed out, and several at once; but not a whole history of them.
static int64_t latest_reached(const Flight *flight, const Lane *lane) {
    int64_t reached = 0;
    for (const Call *call = lane_calls(flight, lane); call < lane_calls(flight, lane) + lane->call_count; call++)
        if (!call_is_open(call) && operation_needs_all(flight_text(flight, call->operation)))
            reached = MAX(reached, call->number - (call->state == CALL_ENDED ? KEPT_PAST_CALLS : 0));
    return reached;
}

static void screen_by_progress(Roster *roster, const Group *group) {
    const Flight *flight = roster->flight;
    int64_t reached = 0;
    for (size_t i = 0; i < group->lanes.count; i++)
        if (lane_in(roster, group, i)) reached = MAX(reached, latest_reached(flight, lane_in(roster, group, i)));
    for (size_t i = 0; i < group->lanes.count; i++) {
        const Lane *lane = lane_in(roster, group, i);
        const Call *open = lane ? lane_first_open(flight, lane) : NULL;
        if (!lane || (open ? open->number : lane->last) >= reached) continue;
        roster->stale++;
        roster_leave_out(roster, dump_in(roster, group, i), "stale-dump",
                         "it stands at collective %" PRId64 " of group %.*s, but another rank got through %" PRId64
                         ", so it was written earlier than that rank's",
                         open ? open->number : lane->last, TEXT_ARGS(flight_text(flight, group->name)), reached);
    }
}

// No rank can have stayed out of the collectives that the whole job finished.
static void screen_empty(Roster *roster, const Group *group) {
    const Flight *flight = roster->flight;
    bool has_run = false;
    for (size_t i = 0; i < group->lanes.count; i++) {
        const Lane *lane = lane_in(roster, group, i);
        has_run |= lane && (latest_reached(flight, lane) || has_history(flight, lane));
    }
    for (uint32_t i = 0; has_run && i < flight->dumps.count; i++)
        if (!flight->dumps.items[i].entries)
            roster_leave_out(roster, i, "empty-dump",
                             "it has no entries, though the job finished collectives; was its recorder off?");
}

bool roster_screen(Roster *roster) {
    KeyedArray order = {0};
    Group *groups = roster->groups.items;
    bool ok = true;
    for (size_t i = 0; i < roster->groups.count; i++)
        if (groups[i].is_whole) screen_by_members(roster, &groups[i]);
    for (int is_whole = 1; is_whole >= 0; is_whole--)
        for (size_t i = 0; ok && i < roster->groups.count; i++)
            if (groups[i].is_whole == is_whole) ok = screen_by_time(roster, &groups[i], &order);
    for (size_t i = 0; ok && i < roster->groups.count; i++) {
        screen_by_progress(roster, &groups[i]);
        if (groups[i].is_whole) screen_empty(roster, &groups[i]);
    }
    ARRAY_FREE(order);
    return ok;
}
