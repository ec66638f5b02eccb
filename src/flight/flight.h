// What the flight recorders of a job's ranks say, each reduced to its latest calls in every process group.
#pragma once

#include "base/ranges.h"
#include "base/symbols.h"

// Name 0 of a flight is the empty text.
enum { UNNAMED };

// A lane keeps no more than this of the calls that are over, and of those from its first open one on.
enum { KEPT_PAST_CALLS = 32, KEPT_OPEN_CALLS = 8 };

typedef enum CallState {
    CALL_SCHEDULED,
    CALL_STARTED,
    CALL_FAILED,
    // The states above are open: the call has not been seen through.
    CALL_ENDED, // by a backend that does not tell success from a time-out
    CALL_COMPLETED,
    CALL_STATES
} CallState;

// A batch of collectives is one call.
typedef struct Call {
    int64_t number;          // in its lane: a collective's sequence number, or a message's place among those recorded
    int64_t sequence;        // as the rank's own log shows it
    int64_t order;           // among all calls of its rank; the messages of one batch share it
    int64_t time;            // of the call, from 1970; or 0
    int64_t inputs, outputs; // elements; -1 if ranks need not agree on them
    uint32_t operation;      // a name, as are the next three; UNNAMED if the ring has lost it
    uint32_t type, shapes, place;
    CallState state;
} Call;

typedef enum LaneKind { LANE_OF_COLLECTIVES, LANE_OF_SENDS, LANE_OF_RECEIVES, LANE_KINDS } LaneKind;

// A rank's collectives in one group, or its messages to or from one peer there.
typedef struct Lane {
    uint32_t group, about; // names
    uint32_t members;      // a name: their ranges, in the group's order; or UNNAMED
    LaneKind kind;
    uint32_t own, peer; // of messages: positions in the group
    int64_t last;       // the number of its latest call, which may not be kept
    int64_t count;      // of its calls in the ring
    int64_t first_time, last_time;
    uint32_t first_call, call_count; // oldest first
} Lane;

typedef struct Dump {
    uint32_t rank;
    uint32_t least_world; // one more than the highest rank that it lists; or 0
    uint32_t path;        // a name
    bool has_wrapped;     // its oldest calls were overwritten
    int64_t entries;
    uint32_t first_lane, lane_count; // in the order of lane_compare
    size_t input;                    // of the result
} Dump;

typedef struct Flight {
    Symbols names;
    ARRAY(Dump) dumps;
    ARRAY(Lane) lanes;
    ARRAY(Call) calls;
    Indexes unreadable; // ranks whose files are there, but are no dumps
} Flight;

// `flight` is to be freed in any case.
bool flight_init(Flight *flight) MUST_CHECK;
// Its lanes are those from `first_lane` on.
bool flight_add_dump(Flight *flight, Dump dump) MUST_CHECK;
// NULL if it has none like `wanted` in group, kind and peer.
const Lane *dump_find_lane(const Flight *flight, const Dump *dump, Lane wanted);
// NULL if that call is not kept.
const Call *lane_find_call(const Flight *flight, const Lane *lane, int64_t number);
// NULL if all its calls are over.
const Call *lane_first_open(const Flight *flight, const Lane *lane);
void flight_free(Flight *flight);

// Whether no member can finish it before all have entered it.
bool operation_needs_all(Text operation);
// Whether each member has sizes of its own, so that only their sums must agree.
bool operation_is_uneven(Text operation);

static inline Text flight_text(const Flight *flight, uint32_t name) {
    return symbols_text(&flight->names, name);
}

static inline bool call_is_open(const Call *call) {
    return call->state < CALL_ENDED;
}

static inline const Call *lane_calls(const Flight *flight, const Lane *lane) {
    return flight->calls.items + lane->first_call;
}

static inline const Lane *dump_lanes(const Flight *flight, const Dump *dump) {
    return flight->lanes.items + dump->first_lane;
}
