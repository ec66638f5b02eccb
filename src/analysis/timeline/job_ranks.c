// The ranks side by side. In a collective all wait for the last to arrive, so the straggler is the one that waits
// least.
#include <inttypes.h>

#include "analysis/timeline/job.h"
#include "base/sort.h"
#include "base/units.h"

enum { NOTABLE_PERCENT = 1, SEVERE_PERCENT = 10, MOST_NOTES = 3 };

static const Column JOB_COLUMNS[] = {
    {"ranks", WS_TYPE_COUNT, "ranks present", 0},
    {"world_size", WS_TYPE_COUNT, "of", COLUMN_OPTIONAL},
    {"matched", WS_TYPE_COUNT, "collectives matched", 0},
    {"straggler", WS_TYPE_ID, "waits least: rank", COLUMN_OPTIONAL},
};
static const TableKind JOB = {"job", "Job", COLUMNS(JOB_COLUMNS), LAYOUT_FACTS, 0};

static const Column RANK_COLUMNS[] = {
    {"rank", WS_TYPE_ID, "rank", 0},
    {"device", WS_TYPE_ID, "device", COLUMN_OPTIONAL},
    {"span_ns", WS_TYPE_TIME, "span", COLUMN_WHOLE},
    {"busy_ns", WS_TYPE_TIME, "busy", 0},
    {"idle_ns", WS_TYPE_TIME, "idle", COLUMN_OPTIONAL},
    {"compute_ns", WS_TYPE_TIME, "compute", 0},
    {"communication_ns", WS_TYPE_TIME, "comm.", COLUMN_OPTIONAL},
    {"exposed_communication_ns", WS_TYPE_TIME, "exposed", 0},
    {"memory_ns", WS_TYPE_TIME, NULL, 0},
    {"exposed_memory_ns", WS_TYPE_TIME, NULL, 0},
    {"activity_ns", WS_TYPE_TIME, NULL, 0},
    {"wait_ns", WS_TYPE_TIME, "waiting", 0},
    {"times_last", WS_TYPE_COUNT, "last", 0},
    {"matched", WS_TYPE_COUNT, NULL, 0},
    {"unmatched", WS_TYPE_COUNT, "unmatched", 0},
    {"path", WS_TYPE_TEXT, NULL, 0},
};
static const TableKind RANKS = {"ranks", "Ranks", COLUMNS(RANK_COLUMNS), LAYOUT_GRID, 16};

typedef struct Waiting {
    int64_t time, times_last, matched;
} Waiting;

static Waiting waiting_of(const Job *job, const Matches *matches, const Rank *rank) {
    Waiting waiting = {0};
    for (size_t i = rank->first_exchange; i < rank->first_exchange + rank->exchange_count; i++) {
        const Match *match = match_of(matches, i);
        if (!match) continue;
        int64_t wait = job->exchanges.items[i].duration - match->shortest;
        waiting.matched++;
        waiting.time = add_saturating(waiting.time, wait);
        waiting.times_last += !wait && match->shortest_members == 1;
    }
    return waiting;
}

static void add_rank(const Job *job, const Rank *rank, Waiting waiting, ws_table *table) {
    const Breakdown *parts = &rank->parts;
    bool has = parts->is_placed;
    TABLE_ADD(table, cell_int(rank->number), cell_known(rank->device), cell_if(has, cell_sum(parts->span)),
              cell_if(has, cell_sum(parts->busy)), cell_if(has, cell_sum(parts->idle)),
              cell_if(has, cell_sum(parts->of[WORK_COMPUTE])), cell_if(has, cell_sum(parts->of[WORK_COMMUNICATION])),
              cell_if(has, cell_sum(parts->exposed_communication)), cell_if(has, cell_sum(parts->of[WORK_MEMORY])),
              cell_if(has, cell_sum(parts->exposed_memory)), cell_if(has, cell_sum(parts->summed)),
              cell_if(waiting.matched, cell_sum(waiting.time)), cell_if(waiting.matched, cell_int(waiting.times_last)),
              cell_int(waiting.matched), cell_int((int64_t)rank->exchange_count - waiting.matched),
              cell_text(symbols_text(&job->names, rank->path)));
}

static void add_notes(const Job *job, const Matches *matches, size_t matched, ws_table *table) {
    size_t without_work = 0, exchanges = 0;
    for (const Rank *rank = job->ranks.items; rank < job->ranks.items + job->ranks.count; rank++) {
        Text note = symbols_text(&job->names, rank->note);
        exchanges += rank->exchange_count;
        if (note.length && without_work++ < MOST_NOTES)
            table_add_note(table, "Rank %" PRId64 ": %.*s", rank->number, TEXT_ARGS(note));
    }
    if (without_work > MOST_NOTES)
        table_add_note(table, "More ranks without device work: %zu.", without_work - MOST_NOTES);
    if (job->ranks.count < 2)
        table_add_note(table, "Waiting can only be told with two ranks or more.");
    else if (!exchanges)
        table_add_note(table, "No rank communicates, so none waits; --communication names more kernels that do.");
    else if (!matches->have_clocks)
        table_add_note(table, "The ranks have no common clock, so matches could not be checked against it.");
    else if (!matched)
        table_add_note(table, "No collective ran on two ranks at once: the traces may be of different times, or their "
                              "clocks may differ.");
}

// `order` holds the ranks that have matches, by their mean wait, since some traces may be shorter than others.
static void report_straggler(const Job *job, const Matches *matches, const KeyedArray *order, const ws_table *table,
                             ws_result *result) {
    const Rank *rank = &job->ranks.items[order->items[0].index];
    Waiting waiting = waiting_of(job, matches, rank);
    int64_t usual, span = 1;
    if (__builtin_mul_overflow(order->items[order->count / 2].key, waiting.matched, &usual)) return;
    for (size_t i = 0; i < job->ranks.count; i++)
        span = MAX(span, job->ranks.items[i].parts.span);
    double share = (double)(usual - waiting.time) / (double)span;
    if (share * 100 < NOTABLE_PERCENT || (double)waiting.times_last * (double)order->count <= (double)waiting.matched)
        return;
    result_add_finding(
        result,
        (Finding){"straggler", share * 100 >= SEVERE_PERCENT ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO,
                  .advice = "`warpsight diff` between another rank's trace and this one's shows what takes it longer.",
                  .table = table, .row = order->items[0].index},
        "Rank %" PRId64 " arrives last at %" PRId64 " of its %" PRId64
        " matched collectives; it waits %s where the median rank waits %s, a difference of %s of the span.",
        rank->number, waiting.times_last, waiting.matched, figure_time(waiting.time).text, figure_time(usual).text,
        figure_share(share).text);
}

static bool compare(const Job *job, const Matches *matches, KeyedArray *order, ws_result *result) {
    ws_table *facts = result_add_table(result, &JOB), *table = result_add_table(result, &RANKS);
    int64_t world_size = -1;
    size_t matched = 0;
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        Waiting waiting = waiting_of(job, matches, &job->ranks.items[i]);
        add_rank(job, &job->ranks.items[i], waiting, table);
        world_size = MAX(world_size, job->ranks.items[i].world_size);
        if (waiting.matched && !ARRAY_ADD(*order, (Keyed){waiting.time / waiting.matched, i})) return false;
    }
    for (size_t i = 0; i < matches->all.count; i++)
        matched += match_holds(matches, &matches->all.items[i]);
    if (!sort_keyed(order)) return false;
    bool has_straggler = order->count > 1 && order->items[0].key < order->items[1].key;
    TABLE_ADD(facts, cell_uint(job->ranks.count), cell_known(world_size), cell_uint(matched),
              has_straggler ? cell_int(job->ranks.items[order->items[0].index].number) : CELL_UNKNOWN);
    add_notes(job, matches, matched, table);
    if (has_straggler) report_straggler(job, matches, order, table, result);
    return true;
}

bool job_compare_ranks(const Job *job, ws_result *result) {
    Matches matches = {0};
    KeyedArray order = {0};
    bool ok = matches_find(&matches, job) && compare(job, &matches, &order, result) &&
              job_list_collectives(job, &matches, result);
    matches_free(&matches);
    ARRAY_FREE(order);
    return ok;
}
