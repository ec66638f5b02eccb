// Each matched collective, by how far apart its members started.
#include "analysis/timeline/job_comparison.h"
#include "base/sort.h"

static const Column MATCH_COLUMNS[] = {
    {"start_skew_ns", WS_TYPE_TIME, "start skew", 0},
    {"end_skew_ns", WS_TYPE_TIME, "end skew", 0},
    {"last_rank", WS_TYPE_ID, "last: rank", 0},
    {"transfer_ns", WS_TYPE_TIME, "its time", COLUMN_OPTIONAL},
    {"members", WS_TYPE_COUNT, "ranks", COLUMN_OPTIONAL},
    {"step", WS_TYPE_ID, "step", 0},
    {"sequence", WS_TYPE_ID, "number", COLUMN_OPTIONAL},
    {"group", WS_TYPE_TEXT, NULL, 0},
    {"name", WS_TYPE_TEXT, "collective", COLUMN_FLEXIBLE},
};
static const TableKind MATCHES = {"matches", "Most skewed collectives", COLUMNS(MATCH_COLUMNS), LAYOUT_GRID, 3};

static int64_t distance(int64_t from, int64_t to) {
    int64_t length;
    return __builtin_sub_overflow(to, from, &length) ? INT64_MAX : length;
}

// Without a common clock, the members are taken to end together.
static int64_t start_skew(const Comparison *comparison, const Match *match) {
    return comparison->have_clocks ? distance(match->first_start, match->last_start) : match->longest - match->shortest;
}

bool job_list_matches(const Comparison *comparison, ws_result *result) {
    const Job *job = comparison->job;
    KeyedArray order = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < comparison->matches.count; i++)
        ok = !match_holds(comparison, &comparison->matches.items[i]) ||
             ARRAY_ADD(order, (Keyed){-start_skew(comparison, &comparison->matches.items[i]), i});
    ok = ok && sort_keyed(&order);
    ws_table *table = result_add_table(result, &MATCHES);
    for (size_t i = 0; ok && i < order.count; i++) {
        const Match *match = &comparison->matches.items[order.items[i].index];
        const Exchange *first = &job->exchanges.items[match->exchange];
        Text group = job_text(job, first->group);
        TABLE_ADD(table, cell_sum(start_skew(comparison, match)),
                  cell_if(comparison->have_clocks, cell_sum(distance(match->first_end, match->last_end))),
                  cell_if(match->shortest_members == 1, cell_int(job->ranks.items[match->last_rank].number)),
                  cell_int(match->shortest), cell_int(match->members), cell_known(first->step),
                  cell_known(first->sequence), cell_if(group.length, cell_text(group)),
                  cell_text(match->traits & EXCHANGE_IS_MESSAGE ? TEXT("send and recv") : job_text(job, first->name)));
    }
    ARRAY_FREE(order);
    return ok;
}
