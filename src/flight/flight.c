#include "flight/flight.h"

#include <stdlib.h>

bool flight_init(Flight *flight) {
    *flight = (Flight){0};
    return symbols_id(&flight->names, TEXT("")) == UNNAMED && ARRAY_RESERVE(flight->lanes, 1) &&
           ARRAY_RESERVE(flight->calls, 1);
}

static int lane_compare(const void *left, const void *right) {
    const Lane *a = left, *b = right;
    if (a->group != b->group) return COMPARE(a->group, b->group);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->peer, b->peer);
}

bool flight_add_dump(Flight *flight, Dump dump) {
    dump.lane_count = (uint32_t)(flight->lanes.count - dump.first_lane);
    sort_items(flight->lanes.items + dump.first_lane, dump.lane_count, sizeof(Lane), lane_compare);
    return ARRAY_ADD(flight->dumps, dump);
}

const Lane *dump_find_lane(const Flight *flight, const Dump *dump, Lane wanted) {
    return bsearch(&wanted, dump_lanes(flight, dump), dump->lane_count, sizeof wanted, lane_compare);
}

const Call *lane_find_call(const Flight *flight, const Lane *lane, int64_t number) {
    for (size_t i = lane->call_count; i--;)
        if (lane_calls(flight, lane)[i].number == number) return &lane_calls(flight, lane)[i];
    return NULL;
}

const Call *lane_first_open(const Flight *flight, const Lane *lane) {
    for (size_t i = 0; i < lane->call_count; i++)
        if (call_is_open(&lane_calls(flight, lane)[i])) return &lane_calls(flight, lane)[i];
    return NULL;
}

void flight_free(Flight *flight) {
    symbols_free(&flight->names);
    ARRAY_FREE(flight->dumps);
    ARRAY_FREE(flight->lanes);
    ARRAY_FREE(flight->calls);
    ARRAY_FREE(flight->unreadable);
}

bool operation_needs_all(Text operation) {
    static const char *const WORDS[] = {"all_reduce", "allreduce",      "all_gather",
                                        "allgather",  "reduce_scatter", "barrier"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (text_has_any_case(operation, WORDS[i])) return true;
    return false;
}

bool operation_is_uneven(Text operation) {
    return text_has_any_case(operation, "all_to_all") || text_has_any_case(operation, "alltoall");
}
