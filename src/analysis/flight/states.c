// Where each rank stands. Thousands of ranks are in a few states, so those that are alike share a row.
#include "analysis/flight/diagnosis.h"
#include "base/sort.h"

static const Column STATE_COLUMNS[] = {
    {"ranks", WS_TYPE_TEXT, "ranks", COLUMN_FLEXIBLE},
    {"count", WS_TYPE_COUNT, NULL, 0},
    {"state", WS_TYPE_TEXT, "state", 0},
    {"operation", WS_TYPE_TEXT, "call", 0},
    {"sequence", WS_TYPE_ID, "number", 0},
    {"group", WS_TYPE_TEXT, "group", COLUMN_FLEXIBLE},
    {"size", WS_TYPE_TEXT, "size", COLUMN_FLEXIBLE | COLUMN_OPTIONAL},
    {"waits_for", WS_TYPE_TEXT, "waits for", COLUMN_FLEXIBLE},
    {"reason", WS_TYPE_TEXT, NULL, 0},
    {"place", WS_TYPE_TEXT, "at", COLUMN_FLEXIBLE},
};
static const TableKind STATES = {"rank_states", "Where the ranks are", COLUMNS(STATE_COLUMNS), LAYOUT_GRID, 12};

typedef struct Lister {
    const Waits *waits;
    Indexes ranks, awaited;
    Buffer ranks_text, operation, group, size, awaited_text;
} Lister;

static const char *state_name(const Waits *waits, uint32_t rank) {
    const Party *party = &waits->parties.items[rank];
    if (!roster_dump(waits->roster, rank)) return "no dump";
    if (!party->call) return "no calls";
    if (call_is_open(party->call)) return party->call->state == CALL_FAILED ? "failed in" : "in";
    return party->meeting_count ? "failed in" : "after";
}

static uint32_t state_key(const Waits *waits, Symbols *keys, uint32_t rank) {
    const Party *party = &waits->parties.items[rank];
    const Call *call = party->call ? party->call : &(Call){0};
    int64_t key[] = {party->reason,
                     (int64_t)(intptr_t)state_name(waits, rank),
                     party->lane ? roster_group_of(waits->roster, party->lane) : NONE,
                     party->lane && party->lane->kind != LANE_OF_COLLECTIVES ? rank : NONE,
                     call->number,
                     call->operation,
                     call->type,
                     operation_is_uneven(flight_text(waits->flight, call->operation)) ? UNNAMED : call->shapes,
                     call->place};
    return symbols_id(keys, (Text){(const char *)key, sizeof key});
}

static bool list_awaited(Lister *lister, uint32_t rank) {
    const Waits *waits = lister->waits;
    const Party *party = &waits->parties.items[rank];
    lister->awaited.count = 0;
    for (size_t i = 0; party->reason != REASON_MISMATCH && i < party->meeting_count; i++) {
        const Meeting *meeting = &waits->meetings.items[party_meeting(waits, party, i)];
        for (size_t at = 0; at < meeting->wait_count; at++)
            if (!ARRAY_ADD(lister->awaited, meeting_waits(waits, meeting)[at].rank)) return false;
    }
    ranges_order(&lister->awaited);
    return true;
}

static Cell cell_written(const Buffer *text, ws_result *result) {
    result->failed |= text->failed;
    return cell_if(text->length, cell_text(buffer_view(text)));
}

static bool add_row(Lister *lister, ws_table *table, ws_result *result) {
    const Waits *waits = lister->waits;
    uint32_t rank = lister->ranks.items[0];
    const Party *party = &waits->parties.items[rank];
    if (!list_awaited(lister, rank)) return false;
    lister->ranks_text.length = lister->operation.length = lister->group.length = lister->size.length =
        lister->awaited_text.length = 0;
    ranges_write(&lister->ranks_text, lister->ranks.items, lister->ranks.count, SIZE_MAX);
    ranges_write(&lister->awaited_text, lister->awaited.items, lister->awaited.count, SIZE_MAX);
    if (party->call) {
        write_operation(waits, party->lane, party->call, &lister->operation);
        write_group(waits->roster, roster_group_of(waits->roster, party->lane), &lister->group);
        if (lister->ranks.count == 1 || !operation_is_uneven(flight_text(waits->flight, party->call->operation)))
            write_size(waits->flight, party->call, &lister->size);
    }
    TABLE_ADD(table, cell_written(&lister->ranks_text, result), cell_uint(lister->ranks.count),
              cell_string(state_name(waits, rank)), cell_written(&lister->operation, result),
              party->call ? cell_int(party->call->sequence) : CELL_UNKNOWN, cell_written(&lister->group, result),
              cell_written(&lister->size, result), cell_written(&lister->awaited_text, result),
              cell_string(reason_name(party->reason)),
              cell_of_name(waits->flight, party->call ? party->call->place : UNNAMED));
    return true;
}

// Culprits come first, and the rest by their lowest rank.
bool flight_list_states(const Waits *waits, ws_result *result, const ws_table **table) {
    ws_table *states = result_add_table(result, &STATES);
    *table = states;
    Lister lister = {waits};
    Symbols keys = {0};
    KeyedArray order = {0};
    bool ok = true;
    for (uint32_t rank = 0; ok && rank < waits->parties.count; rank++) {
        uint32_t key = state_key(waits, &keys, rank);
        Reason reason = waits->parties.items[rank].reason;
        ok = key != NONE && ARRAY_ADD(order, (Keyed){(int64_t)key_pair(reason ? reason : REASONS, key), rank});
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++) {
        ok = ARRAY_ADD(lister.ranks, order.items[i].index);
        if (!ok || (i + 1 < order.count && order.items[i + 1].key == order.items[i].key)) continue;
        ok = add_row(&lister, states, result);
        lister.ranks.count = 0;
    }
    symbols_free(&keys);
    ARRAY_FREE(order);
    ARRAY_FREE(lister.ranks);
    ARRAY_FREE(lister.awaited);
    Buffer *texts[] = {&lister.ranks_text, &lister.operation, &lister.group, &lister.size, &lister.awaited_text};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_free(texts[i]);
    return ok;
}
