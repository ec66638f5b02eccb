// Memory over time. Each row is the highest level of one bin, so the curve reaches the true peak.
#include "analysis/timeline/pictures.h"
#include "timeline/replay.h"

enum { MOST_POOLS = 8, BINS = 500 };

static const Column LEVEL_COLUMNS[] = {
    {"pool", WS_TYPE_ID, NULL, 0},          {"position", WS_TYPE_SHARE, NULL, 0},
    {"time_ns", WS_TYPE_TIME, NULL, 0},     {"highest_bytes", WS_TYPE_BYTES, NULL, 0},
    {"last_bytes", WS_TYPE_BYTES, NULL, 0}, {"reserved_bytes", WS_TYPE_BYTES, NULL, 0},
};
static const TableKind LEVELS = {"levels", "Memory over time", COLUMNS(LEVEL_COLUMNS), LAYOUT_PICTURE, 0};

typedef struct Level {
    int64_t bin, time, highest, last, reserved;
} Level;

static void add_level(ws_table *table, size_t row, Level level) {
    TABLE_ADD(table, cell_uint(row), cell_share(level.bin, BINS), cell_known(level.time), cell_int(level.highest),
              cell_int(level.last), cell_known(level.reserved));
}

// Without times, events are spread by their order.
static void add_pool(const Timeline *timeline, const Replay *replay, const PoolReplay *pool, size_t row,
                     ws_table *table) {
    bool has_times = timeline->facts.end > timeline->facts.start;
    Level level = {0, has_times ? 0 : -1, pool->start_level, pool->start_level, -1};
    for (size_t i = pool->first; i < pool->end; i++) {
        const ReplayStep *step = &replay->steps.items[i];
        const Allocation *event = step_event(timeline, step);
        int64_t time = !has_times ? -1 : event->time == NO_TIME ? 0 : event->time - timeline->facts.start;
        double position = has_times ? (double)time / (double)(timeline->facts.end - timeline->facts.start)
                                    : (double)(i - pool->first) / (double)(pool->end - pool->first);
        int64_t bin = MIN((int64_t)(position * BINS), BINS - 1);
        if (bin > level.bin) {
            add_level(table, row, level);
            level = (Level){bin, time, step->level, .reserved = level.reserved};
        }
        if (step->level > level.highest) level.time = time;
        level.highest = MAX(level.highest, step->level);
        level.last = step->level;
        if (event->reserved >= 0) level.reserved = event->reserved;
    }
    add_level(table, row, level);
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    const Selection *selection = request->selection;
    Replay replay = {0};
    ws_table *table = result_add_table(result, &LEVELS);
    bool ok = replay_allocations(selection, &replay);
    size_t rows = 0;
    for (size_t i = 0; ok && i < replay.pools.count; i++) {
        const PoolReplay *pool = &replay.pools.items[i];
        if (pool->first < pool->end && rows++ < MOST_POOLS) add_pool(timeline, &replay, pool, rows - 1, table);
    }
    if (rows) table_add_note(table, "A curve shows the highest level in each of %d bins.", BINS);
    if (rows > MOST_POOLS) table_add_note(table, "The first %d of %zu pools are drawn.", MOST_POOLS, rows);
    replay_free(&replay);
    return ok;
}

const TimelinePass MEMORY_LEVELS_PASS = {run, NEEDS_MEMORY};
