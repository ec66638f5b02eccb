// Who belongs to the job and to each of its groups, and whose dump can be believed.
#pragma once

#include "base/map.h"
#include "flight/flight.h"
#include "result/result.h"

typedef struct Group {
    uint32_t name, about, listed; // names; the last is UNNAMED if no dump lists its members
    bool is_whole;                // every rank of the job is in it
    Indexes members;              // in the group's order if they are listed; otherwise those who have calls in it
    Indexes lanes;                // of collectives
    int64_t least_last;           // the latest collective that all members with a dump have entered
} Group;

typedef struct Roster {
    const Flight *flight;
    ws_result *result;
    Indexes dump_of;       // by rank of the job: the dump that is believed, or NONE
    Indexes dump_of_lane;  // by lane
    Indexes group_of_lane; // by lane
    ARRAY(Group) groups;
    ARRAY(bool) is_left_out; // by dump
    Map rank_at;             // by group and position, as messages tell it
    size_t believed, stale;  // dumps
    bool is_size_listed;     // otherwise higher ranks may exist
    bool are_times_apart;    // the dumps may be of several runs, and none has the majority
} Roster;

// Warns of each dump that it leaves out. `roster` is to be freed in any case.
bool roster_make(Roster *roster, const Flight *flight, ws_result *result) MUST_CHECK;
// The rank at a position in the group, or NONE if that is not known.
uint32_t roster_rank_at(const Roster *roster, uint32_t group, uint32_t position);
void roster_free(Roster *roster);

// For roster.c: leaves out the dumps of other jobs and of other times.
bool roster_screen(Roster *roster) MUST_CHECK;
void roster_leave_out(Roster *roster, uint32_t dump, const char *code, const char *format, ...) PRINTF_LIKE(4);

// NULL if the rank has none that is believed.
static inline const Dump *roster_dump(const Roster *roster, uint32_t rank) {
    uint32_t dump = rank < roster->dump_of.count ? roster->dump_of.items[rank] : NONE;
    return dump == NONE ? NULL : &roster->flight->dumps.items[dump];
}

static inline uint32_t roster_group_of(const Roster *roster, const Lane *lane) {
    return roster->group_of_lane.items[lane - roster->flight->lanes.items];
}

static inline bool roster_believes_lane(const Roster *roster, uint32_t lane) {
    return !roster->is_left_out.items[roster->dump_of_lane.items[lane]];
}

static inline bool group_is_known(const Group *group) {
    return group->is_whole || group->listed != UNNAMED;
}
