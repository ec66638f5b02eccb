// Which exchanges of different ranks are one collective: those of one group and sequence number, in the order in
// which they started.
#include "analysis/timeline/job.h"

typedef struct Series {
    uint32_t rank, count; // how many exchanges the latest rank has had in it
} Series;

typedef struct Matcher {
    Symbols keys;
    ARRAY(Series) series; // by key
    Map match_index;
} Matcher;

static uint32_t match_for(Matcher *matcher, Matches *matches, uint32_t rank, const Exchange *exchange) {
    int64_t key[] = {exchange->group, exchange->sequence};
    uint32_t id = symbols_id(&matcher->keys, (Text){(const char *)key, sizeof key});
    if (id == NONE || !ARRAY_EXTEND(matcher->series, (size_t)id + 1)) return NONE;
    Series *series = &matcher->series.items[id];
    if (series->rank != rank) *series = (Series){rank};
    uint64_t place = key_pair(id, series->count++);
    uint32_t match = map_get(&matcher->match_index, place);
    if (match != NONE) return match;
    match = (uint32_t)matches->all.count;
    return ARRAY_ADD(matches->all, (Match){INT64_MIN, INT64_MAX, INT64_MAX}) &&
                   map_put(&matcher->match_index, place, match)
               ? match
               : NONE;
}

static void join(Match *match, const Exchange *exchange, Text name) {
    if (!match->members++) match->name = exchange->name;
    match->is_mixed |= match->name != exchange->name;
    match->is_pairwise |= text_is(name, "send") || text_is(name, "recv");
    match->last_start = MAX(match->last_start, exchange->start);
    match->first_end = MIN(match->first_end, add_saturating(exchange->start, exchange->duration));
    if (exchange->duration < match->shortest) match->shortest_members = 0;
    match->shortest = MIN(match->shortest, exchange->duration);
    match->shortest_members += exchange->duration == match->shortest;
}

bool matches_find(Matches *matches, const Job *job) {
    Matcher matcher = {0};
    bool ok = ARRAY_EXTEND(matches->of, job->exchanges.count);
    matches->have_clocks = true;
    for (uint32_t index = 0; ok && index < job->ranks.count; index++) {
        const Rank *rank = &job->ranks.items[index];
        matches->have_clocks &= rank->has_clock || !rank->exchange_count;
        for (size_t i = rank->first_exchange; ok && i < rank->first_exchange + rank->exchange_count; i++) {
            matches->of.items[i] = match_for(&matcher, matches, index, &job->exchanges.items[i]);
            ok = matches->of.items[i] != NONE;
            if (ok)
                join(&matches->all.items[matches->of.items[i]], &job->exchanges.items[i],
                     symbols_text(&job->names, job->exchanges.items[i].name));
        }
    }
    symbols_free(&matcher.keys);
    ARRAY_FREE(matcher.series);
    map_free(&matcher.match_index);
    return ok;
}

bool match_holds(const Matches *matches, const Match *match) {
    // Traces do not say to whom a message goes, so that is known only if there is no one else.
    bool is_one_operation =
        match->is_pairwise ? match->members == 2 && match->is_mixed : match->members > 1 && !match->is_mixed;
    return is_one_operation && (!matches->have_clocks || match->last_start < match->first_end);
}

const Match *match_of(const Matches *matches, size_t exchange) {
    const Match *match = &matches->all.items[matches->of.items[exchange]];
    return match_holds(matches, match) ? match : NULL;
}

void matches_free(Matches *matches) {
    ARRAY_FREE(matches->all);
    ARRAY_FREE(matches->of);
}
