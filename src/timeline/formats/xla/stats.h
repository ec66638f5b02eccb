// The stats of an XPlane: the arguments of its events, and what it says of itself.
#pragma once

#include "base/map.h"
#include "io/protobuf.h"

// The stats that mean something here.
typedef enum StatKey {
    STAT_OTHER,
    STAT_CORRELATION,
    STAT_STEP,
    STAT_HLO_OP,
    STAT_HLO_CATEGORY,
    STAT_TF_OP,
    STAT_OP_PATH,
    STAT_KERNEL_DETAILS,
    STAT_COPY_DETAILS,
    STAT_DEVICE_NAME,
    STAT_START_TIME,
    STAT_DROPPED,
    STAT_KEYS
} StatKey;

typedef struct StatName {
    Text text;
    StatKey key;
    const char *alias; // the PyTorch profiler's key for it, or NULL
} StatName;

// Of one plane. They also serve as values. Begins zeroed.
typedef struct StatNames {
    Map by_id;
    ARRAY(StatName) all;
} StatNames;

typedef struct Stats {
    unsigned present; // a bit for each key
    struct {
        uint64_t number;
        Text text; // without data for a number
    } of[STAT_KEYS];
} Stats;

bool stat_names_add(StatNames *names, uint64_t id, Text text) MUST_CHECK;
void stat_names_free(StatNames *names);
// Keeps it if its key means something. Unless `arguments` is NULL, it is written there as a member with a comma after
// it. False if it is garbled.
bool stats_read(Stats *stats, const StatNames *names, Text stat, Buffer *arguments);
// -1 unless it is a copy or a fill that says.
int64_t stats_bytes(const Stats *stats);
// As the PyTorch profiler names a copy, where everything else looks for its link and its memory. False if it is none.
bool stats_write_copy_name(const Stats *stats, Text name, Buffer *out);
bool stats_grid(const Stats *stats, uint64_t grid[3]);
// Writes what the details say under the PyTorch profiler's keys, where everything else looks for them.
void stats_write_details(const Stats *stats, Buffer *arguments);

static inline bool stats_have(const Stats *stats, StatKey key) {
    return stats->present >> key & 1;
}

static inline Text stats_text(const Stats *stats, StatKey key) {
    return stats_have(stats, key) && stats->of[key].text.data ? stats->of[key].text : TEXT("");
}

static inline bool stats_number(const Stats *stats, StatKey key, int64_t *number) {
    if (!stats_have(stats, key)) return false;
    if (stats->of[key].text.data) return text_to_int(stats->of[key].text, number);
    *number = (int64_t)stats->of[key].number;
    return true;
}
