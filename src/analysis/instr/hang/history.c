#include "analysis/instr/hang/history.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/instr/places.h"

enum { MOST_PRINTS = LEAST_REPEATS * LONGEST_PERIOD, MOST_SITES = 2 * LONGEST_PERIOD };

static uint64_t hash_lanes(const LaneWords *rows, size_t count, uint32_t mask, uint64_t hash) {
    if (mask == ALL_LANES) return hash * 31 + XXH3_64bits(rows, count * sizeof *rows);
    for (size_t row = 0; row < count; row++) {
        LaneWords active = {0};
        FOR_EACH_LANE (lane, mask)
            active[lane] = rows[row][lane];
        hash = hash * 31 + XXH3_64bits(active, sizeof active);
    }
    return hash;
}

static uint32_t hash_values(const InstrRecord *record) {
    uint64_t hash = 0;
    if (record_has_addresses(record)) {
        FOR_EACH_LANE (lane, record->mask)
            hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) + record->addresses->of[lane];
        hash = hash_lanes(record->addresses->values, record->addresses->words, record->mask, hash);
    } else if (record->kind == RECORD_REGISTERS && record->registers) {
        const Registers *registers = record->registers;
        hash = XXH3_64bits(registers_uniform(registers), registers->uniform_count * sizeof(uint32_t));
        hash = hash_lanes(registers->values, registers->count, record->mask, hash);
    }
    return (uint32_t)(hash ^ hash >> 32);
}

bool history_add(History *history, const InstrRecord *record) {
    if (record->is_execution) {
        size_t print = history->count % MOST_PRINTS, site = history->count % MOST_SITES;
        if (!ARRAY_RESERVE(history->prints, print + 1) || !ARRAY_RESERVE(history->sites, site + 1)) return false;
        history->prints.items[print] = (uint32_t)map_mix(key_pair(record->mask, record->site));
        history->sites.items[site] = record->site;
        history->count++;
    }
    if (history->count && record->detail)
        history->prints.items[(history->count - 1) % MOST_PRINTS] += hash_values(record);
    return true;
}

// `age` 0 is the last execution.
static uint32_t site_of_age(const History *history, size_t age) {
    return history->sites.items[(history->count - 1 - age) % MOST_SITES];
}

static uint32_t print_of_age(const History *history, size_t age) {
    return history->prints.items[(history->count - 1 - age) % MOST_PRINTS];
}

static bool repeats(const History *history, size_t period, size_t first_age) {
    for (size_t age = first_age; age < (LEAST_REPEATS - 1) * period; age++)
        if (print_of_age(history, age) != print_of_age(history, age + period)) return false;
    return site_of_age(history, 0) == site_of_age(history, period);
}

Loop history_loop(const History *history, const InstrTrace *trace) {
    if (!history->count) return (Loop){0};
    Loop loop = {0, site_of_age(history, 0), site_of_age(history, 0)};
    // The trace may end between the records of an access.
    const Sass *last = site_sass(trace, loop.last);
    size_t first_age = last && last->memory_operands;
    for (uint32_t period = 1; !loop.period && period <= MIN(history->count / LEAST_REPEATS, LONGEST_PERIOD); period++)
        if (repeats(history, period, first_age)) loop.period = period;
    for (size_t age = 0; age < loop.period; age++) {
        uint32_t site = site_of_age(history, age);
        if (site_compare(trace, site, loop.first) < 0) loop.first = site;
        if (site_compare(trace, site, loop.last) > 0) loop.last = site;
        loop.awaits_mbarrier |= site_sass(trace, site) && site_sass(trace, site)->role == ROLE_MBARRIER_WAIT;
    }
    return loop;
}

void history_free(History *history) {
    ARRAY_FREE(history->prints);
    ARRAY_FREE(history->sites);
    history->count = 0;
}
