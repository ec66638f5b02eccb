// The ranks side by side. In a collective all wait for the last to arrive, so the straggler is the one that waits
// least.
#include <inttypes.h>

#include "analysis/timeline/job_comparison.h"
#include "base/sort.h"
#include "base/units.h"

enum { MOST_NOTES = 3 };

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
    {"clock_offset_ns", WS_TYPE_TIME, "clock", 0},
    {"path", WS_TYPE_TEXT, NULL, 0},
};
static const TableKind RANKS = {"ranks", "Ranks", COLUMNS(RANK_COLUMNS), LAYOUT_GRID, 16};

static void add_rank(const Comparison *comparison, size_t index, ws_table *table) {
    const Rank *rank = &comparison->job->ranks.items[index];
    Waiting waiting = comparison->waiting.items[index];
    int64_t offset = comparison->offsets.items[index];
    const Breakdown *parts = &rank->parts;
    bool has = parts->is_placed;
    TABLE_ADD(table, cell_int(rank->number), cell_known(rank->device), cell_if(has, cell_sum(parts->span)),
              cell_if(has, cell_sum(parts->busy)), cell_if(has, cell_sum(parts->idle)),
              cell_if(has, cell_sum(parts->of[WORK_COMPUTE])), cell_if(has, cell_sum(parts->of[WORK_COMMUNICATION])),
              cell_if(has, cell_sum(parts->exposed_communication)), cell_if(has, cell_sum(parts->of[WORK_MEMORY])),
              cell_if(has, cell_sum(parts->exposed_memory)), cell_if(has, cell_sum(parts->summed)),
              cell_if(waiting.matched, cell_sum(waiting.time)), cell_if(waiting.matched, cell_int(waiting.times_last)),
              cell_int(waiting.matched), cell_int(waiting.unmatched), cell_if(offset, cell_int(offset)),
              cell_text(job_text(comparison->job, rank->path)));
}

// A job that runs on its hosts lacks nothing.
static void note_idle_devices(const Job *job, ws_table *table) {
    size_t without_work = 0;
    for (const Rank *rank = job->ranks.items; rank < job->ranks.items + job->ranks.count; rank++) {
        Text note = job_text(job, rank->note);
        if (note.length && !rank->exchange_count && without_work++ < MOST_NOTES)
            table_add_note(table, "Rank %" PRId64 ": %.*s", rank->number, TEXT_ARGS(note));
    }
    if (without_work > MOST_NOTES)
        table_add_note(table, "More ranks without device work: %zu.", without_work - MOST_NOTES);
}

static void note_clocks(const Comparison *comparison, ws_table *table) {
    size_t shifted = 0;
    int64_t largest = 0;
    for (size_t i = 0; i < comparison->offsets.count; i++) {
        shifted += comparison->offsets.items[i] != 0;
        largest = MAX(largest, MAX(comparison->offsets.items[i], -comparison->offsets.items[i]));
    }
    if (shifted)
        table_add_note(
            table, "Clocks disagree by up to %s, judging by when collectives end. Ranks whose times were shifted: %zu.",
            figure_time(largest).text, shifted);
}

static void add_notes(const Comparison *comparison, size_t matched, ws_table *table) {
    const Job *job = comparison->job;
    size_t plausible = 0, without_peer = 0;
    for (size_t i = 0; i < comparison->matches.count; i++) {
        const Match *match = &comparison->matches.items[i];
        plausible += match_is_plausible(match);
        without_peer += !match_is_plausible(match) && match->traits & EXCHANGE_IS_MESSAGE &&
                        job->exchanges.items[match->exchange].peer < 0;
    }
    note_idle_devices(job, table);
    if (job->ranks.count < 2)
        table_add_note(table, "Waiting can only be told with two ranks or more.");
    else if (!comparison->matches.count)
        table_add_note(table, "No rank communicates, so none waits; --communication names more kernels that do.");
    else if (!comparison->have_clocks)
        table_add_note(table, "The ranks have no common clock, so matches could not be checked against it.");
    else if (!matched && plausible)
        table_add_note(table, "No collective ran on two ranks at once: the traces may be of different times, or their "
                              "clocks may differ.");
    else if (!matched && !without_peer)
        table_add_note(table, "No two of these ranks are in the same collective.");
    if (without_peer && job->ranks.count > 1)
        table_add_note(table, "Some sends and receives do not name their peer, so they could not be paired and their "
                              "time includes waiting. On the host, record_shapes=True records it.");
    note_clocks(comparison, table);
}

// Ranks go by their mean wait, since some traces may be shorter than others.
static bool find_suspect(const Comparison *comparison, Suspect *suspect) {
    KeyedArray order = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < comparison->waiting.count; i++) {
        Waiting waiting = comparison->waiting.items[i];
        ok = !waiting.matched || ARRAY_ADD(order, (Keyed){waiting.time / waiting.matched, i});
    }
    ok = ok && sort_keyed(&order);
    if (ok && order.count > 1 && order.items[0].key < order.items[1].key) {
        Waiting own = comparison->waiting.items[order.items[0].index],
                usual = comparison->waiting.items[order.items[order.count / 2].index];
        // A stage in the middle of a pipeline has more messages than those at its ends, in the same time.
        *suspect = (Suspect){order.items[0].index,
                             own.matched >= usual.matched ? usual.time : usual.time / usual.matched * own.matched,
                             order.count};
    }
    ARRAY_FREE(order);
    return ok;
}

static bool compare(const Comparison *comparison, ws_result *result) {
    const Job *job = comparison->job;
    ws_table *facts = result_add_table(result, &JOB), *table = result_add_table(result, &RANKS);
    int64_t world_size = -1;
    size_t matched = 0;
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        add_rank(comparison, i, table);
        world_size = MAX(world_size, job->ranks.items[i].world_size);
    }
    for (size_t i = 0; i < comparison->matches.count; i++)
        matched += match_holds(comparison, &comparison->matches.items[i]);
    Suspect suspect = {NONE};
    if (!find_suspect(comparison, &suspect)) return false;
    suspect.table = table;
    TABLE_ADD(facts, cell_uint(job->ranks.count), cell_known(world_size), cell_uint(matched),
              suspect.index != NONE ? cell_int(job->ranks.items[suspect.index].number) : CELL_UNKNOWN);
    add_notes(comparison, matched, table);
    return job_list_stages(comparison, result) && job_list_collectives(comparison, result) &&
           job_list_matches(comparison, result) && job_conclude(comparison, &suspect, result);
}

bool job_compare_ranks(const Job *job, ws_result *result) {
    Comparison comparison = {job};
    bool ok = comparison_match(&comparison) && compare(&comparison, result);
    comparison_free(&comparison);
    return ok;
}
