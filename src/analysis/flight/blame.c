// The ranks at the root: those that others wait for and that wait for nobody, and those of a cycle.
#include "analysis/flight/waits.h"

// Ranks come first, and then meetings. This is Tarjan's search for strongly connected components.
typedef struct Node {
    uint32_t visit, low; // from 1
    uint32_t next_edge;
    uint32_t component; // the visit of its first node; 0 while it is on the stack
} Node;

typedef struct Search {
    const Waits *waits;
    ARRAY(Node) nodes;
    Indexes path, stack;
    uint32_t visits;
} Search;

// NONE after the last. A rank that made another call than the rest is a root, whatever it waits for.
static uint32_t edge_of(const Waits *waits, uint32_t node, uint32_t index) {
    uint32_t ranks = (uint32_t)waits->parties.count;
    if (node >= ranks) {
        const Meeting *meeting = &waits->meetings.items[node - ranks];
        return index < meeting->wait_count ? meeting_waits(waits, meeting)[index].rank : NONE;
    }
    const Party *party = &waits->parties.items[node];
    return party->reason != REASON_MISMATCH && index < party->meeting_count ? ranks + party_meeting(waits, party, index)
                                                                            : NONE;
}

static void enter(Search *search, uint32_t node) {
    search->visits++;
    search->nodes.items[node] = (Node){search->visits, search->visits};
    search->path.items[search->path.count++] = search->stack.items[search->stack.count++] = node;
}

static void search_from(Search *search, uint32_t root) {
    Node *nodes = search->nodes.items;
    for (enter(search, root); search->path.count;) {
        uint32_t at = search->path.items[search->path.count - 1];
        uint32_t next = edge_of(search->waits, at, nodes[at].next_edge++);
        if (next != NONE && !nodes[next].visit) {
            enter(search, next);
        } else if (next != NONE) {
            if (!nodes[next].component) nodes[at].low = MIN(nodes[at].low, nodes[next].visit);
        } else {
            while (nodes[at].low == nodes[at].visit && !nodes[at].component)
                nodes[search->stack.items[--search->stack.count]].component = nodes[at].visit;
            if (!--search->path.count) continue;
            Node *parent = &nodes[search->path.items[search->path.count - 1]];
            parent->low = MIN(parent->low, nodes[at].low);
        }
    }
}

enum { HAS_CYCLE = 1, HAS_DOUBT = 2, HAS_WAY_OUT = 4 };

static void describe_components(const Search *search, uint8_t *traits) {
    const Waits *waits = search->waits;
    const Node *nodes = search->nodes.items;
    for (uint32_t rank = 0; rank < waits->parties.count; rank++) {
        uint32_t own = nodes[rank].component;
        for (uint32_t i = 0, node; (node = edge_of(waits, rank, i)) != NONE; i++)
            if (nodes[node].component != own && edge_of(waits, node, 0) != NONE) traits[own] |= HAS_WAY_OUT;
    }
    for (size_t i = 0; i < waits->meetings.count; i++) {
        const Meeting *meeting = &waits->meetings.items[i];
        uint32_t own = nodes[waits->parties.count + i].component;
        for (size_t at = 0; at < meeting->wait_count; at++) {
            const Wait *wait = &meeting_waits(waits, meeting)[at];
            traits[own] |= nodes[wait->rank].component != own ? HAS_WAY_OUT
                           : wait->is_doubtful                ? HAS_CYCLE | HAS_DOUBT
                                                              : HAS_CYCLE;
        }
    }
}

// A cycle that rests on a doubtful wait counts only if nothing else explains why its ranks are held.
static bool blame_cycles(Waits *waits) {
    Search search = {waits};
    ARRAY(uint8_t) traits = {0};
    size_t count = waits->parties.count + waits->meetings.count;
    bool ok = ARRAY_EXTEND(search.nodes, count) && ARRAY_RESERVE(search.path, count) &&
              ARRAY_RESERVE(search.stack, count) && ARRAY_EXTEND(traits, count + 1);
    for (uint32_t node = 0; ok && node < count; node++)
        if (!search.nodes.items[node].visit) search_from(&search, node);
    if (ok) describe_components(&search, traits.items);
    for (uint32_t rank = 0; ok && rank < waits->parties.count; rank++) {
        Party *party = &waits->parties.items[rank];
        uint32_t own = search.nodes.items[rank].component;
        if (!(traits.items[own] & HAS_CYCLE) || traits.items[own] == (HAS_CYCLE | HAS_DOUBT | HAS_WAY_OUT)) continue;
        party->reason = REASON_DEADLOCK;
        party->cycle = own;
        for (uint32_t i = party->meeting_count; i--;)
            if (search.nodes.items[edge_of(waits, rank, i)].component == own)
                party->cause = party_meeting(waits, party, i);
    }
    ARRAY_FREE(search.nodes);
    ARRAY_FREE(search.path);
    ARRAY_FREE(search.stack);
    ARRAY_FREE(traits);
    return ok;
}

static Reason reason_for(const Waits *waits, const Wait *wait) {
    if (wait->delay == DELAY_DIFFERS) return REASON_MISMATCH;
    if (wait->delay == DELAY_NO_DUMP) return REASON_NO_DUMP;
    return waits->parties.items[wait->rank].meeting_count ? REASON_NONE : REASON_ABSENT;
}

// The meeting that waits for the fewest others lies nearest to the root, and of those the first.
static bool shows_better(const Meeting *meeting, const Wait *wait, const Meeting *known, const Wait *known_wait) {
    if (wait->is_doubtful != known_wait->is_doubtful) return known_wait->is_doubtful;
    return meeting->wait_count != known->wait_count ? meeting->wait_count < known->wait_count
                                                    : meeting->call->time < known->call->time;
}

static void blame_awaited(Waits *waits, uint32_t index) {
    const Meeting *meeting = &waits->meetings.items[index];
    for (size_t i = 0; i < meeting->wait_count; i++) {
        const Wait *wait = &meeting_waits(waits, meeting)[i];
        Party *party = &waits->parties.items[wait->rank];
        Reason reason = reason_for(waits, wait);
        if (!reason || (party->reason && reason > party->reason)) continue;
        if (party->reason == reason && !shows_better(meeting, wait, &waits->meetings.items[party->cause], party->wait))
            continue;
        party->reason = reason;
        party->cause = index;
        party->wait = wait;
    }
}

bool waits_blame(Waits *waits) {
    ARRAY(bool) holds_a_rank = {0};
    if (!ARRAY_EXTEND(holds_a_rank, waits->meetings.count)) return false;
    for (size_t i = 0; i < waits->held_in.count; i++)
        holds_a_rank.items[waits->held_in.items[i]] = true;
    for (uint32_t i = 0; i < waits->meetings.count; i++)
        if (holds_a_rank.items[i]) blame_awaited(waits, i);
    ARRAY_FREE(holds_a_rank);
    return blame_cycles(waits);
}
