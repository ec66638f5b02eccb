// Who waits for whom. A rank is held in its oldest open call; that is a meeting, which waits for other ranks.
#pragma once

#include "analysis/flight/roster.h"

typedef enum Delay {
    DELAY_NOT_ENTERED,
    DELAY_QUEUED, // it has made the call, but is held in an earlier one
    DELAY_DIFFERS,
    DELAY_NO_DUMP,
} Delay;

typedef struct Wait {
    uint32_t rank;
    Delay delay;
    bool is_doubtful; // its ring has wrapped, and may have lost the call
    const Call *call; // its own, if that differs
} Wait;

// A collective, or one side of a message.
typedef struct Meeting {
    uint32_t group;
    const Lane *lane; // of the first rank that is held in it
    const Call *call; // as most ranks made it
    uint32_t first_wait, wait_count;
    uint32_t finished; // members that are through it
    bool is_open;      // otherwise the calls in it have ended, perhaps by timing out
    bool is_tied;      // its members differ, and no way of calling it has the majority
    bool is_uneven;    // what its members send does not add up to what they expect
    bool has_unknown_peer;
} Meeting;

typedef enum Reason { REASON_NONE, REASON_MISMATCH, REASON_DEADLOCK, REASON_ABSENT, REASON_NO_DUMP, REASONS } Reason;

typedef struct Party {
    const Lane *lane; // these two are of the call that holds it, or else of its latest; NULL if it has none
    const Call *call;
    uint32_t first_meeting, meeting_count; // in `held_in`; a batch of messages is several
    Reason reason;                         // why it is a culprit
    uint32_t cause;                        // the meeting that shows it best
    const Wait *wait;                      // that meeting's wait for it
    uint32_t cycle;                        // the same for the ranks of one deadlock
} Party;

typedef struct Waits {
    const Flight *flight;
    const Roster *roster;
    ARRAY(Party) parties; // by rank
    ARRAY(Meeting) meetings;
    ARRAY(Wait) waits;
    Indexes held_in;
} Waits;

// `waits` is to be freed in any case.
bool waits_find(Waits *waits, const Roster *roster) MUST_CHECK;
// Gives each party its reason.
bool waits_blame(Waits *waits) MUST_CHECK;
void waits_free(Waits *waits);

// For waits.c. These add the meeting's waits, which come last in `waits->waits`.
bool meet_in_collective(Waits *waits, Meeting *meeting) MUST_CHECK;
bool meet_in_message(Waits *waits, Meeting *meeting, uint32_t rank) MUST_CHECK;

static inline const Wait *meeting_waits(const Waits *waits, const Meeting *meeting) {
    return waits->waits.items + meeting->first_wait;
}

static inline uint32_t party_meeting(const Waits *waits, const Party *party, size_t index) {
    return waits->held_in.items[party->first_meeting + index];
}

// A call that has started on the device is there, whatever else its rank has open.
static inline bool party_has_queued(const Party *party, const Call *call) {
    return call_is_open(call) && call->state != CALL_STARTED && party->call && party->call->order < call->order;
}
