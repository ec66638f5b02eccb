#include "timeline/process_ranks.h"

#include "base/map.h"
#include "base/ranges.h"

// From the one that varies fastest. Experts, and often replicas, only subdivide the ranks of the first.
enum { TENSOR, PIPELINE, REPLICA, AXES, AXIS_BITS = 16 };

typedef struct Position {
    bool is_given;
    uint32_t along[AXES];
} Position;

static Position position_of(const Timeline *timeline, uint32_t process) {
    static const char *const PREFIXES[AXES] = {"TP", "PP", "DP"};
    Text id = timeline_text(timeline, timeline->processes.items[process].id), list;
    Position position = {0};
    if (!text_starts(id, "[TP") || !text_find(id, "] ") || !text_skip(&id, "[") || !text_split(&id, ']', &list))
        return position;
    for (Text piece; text_split(&list, '-', &piece);) {
        uint64_t number;
        if (piece.length < 2 || !text_to_uint(text_from(piece, 2), 10, &number) || number >> AXIS_BITS)
            return (Position){0};
        for (size_t axis = 0; axis < AXES; axis++)
            if (text_starts(piece, PREFIXES[axis])) position.along[axis] = (uint32_t)number;
    }
    position.is_given = true;
    return position;
}

uint64_t process_id_space(const Timeline *timeline, uint32_t process) {
    Position position = position_of(timeline, process);
    uint64_t space = 0;
    for (size_t axis = AXES; axis--;)
        space = space << AXIS_BITS | position.along[axis];
    return space + position.is_given;
}

static int64_t rank_in_labels(Text labels) {
    for (Text label; text_split(&labels, ',', &label);) {
        uint64_t rank;
        label = text_trim(label);
        if (text_skip(&label, "rank ") && text_to_uint(label, 10, &rank) && rank < MOST_RANKS) return (int64_t)rank;
    }
    return -1;
}

bool process_ranks_find(const Timeline *timeline, ProcessRanks *ranks) {
    int64_t sizes[AXES] = {0};
    Map replica_at = {0};
    bool ok = ARRAY_RESIZE(*ranks, timeline->processes.count), replicas_repeat_ranks = false;
    for (uint32_t process = 0; ok && process < ranks->count; process++) {
        Position position = position_of(timeline, process);
        if (!position.is_given) continue;
        for (size_t axis = 0; axis < AXES; axis++)
            sizes[axis] = MAX(sizes[axis], (int64_t)position.along[axis] + 1);
        uint64_t key = key_pair(position.along[PIPELINE], position.along[TENSOR]);
        uint32_t replica = map_get(&replica_at, key);
        replicas_repeat_ranks |= replica != NONE && replica != position.along[REPLICA];
        ok = map_put(&replica_at, key, position.along[REPLICA]);
    }
    map_free(&replica_at);
    for (uint32_t process = 0; ok && process < ranks->count; process++) {
        Position position = position_of(timeline, process);
        int64_t stage =
            (replicas_repeat_ranks ? position.along[REPLICA] * sizes[PIPELINE] : 0) + position.along[PIPELINE];
        ranks->items[process] =
            position.is_given ? stage * sizes[TENSOR] + position.along[TENSOR]
                              : rank_in_labels(timeline_text(timeline, timeline->processes.items[process].labels));
    }
    return ok;
}

bool process_ranks_are_several(const ProcessRanks *ranks) {
    int64_t seen = -1;
    for (size_t i = 0; i < ranks->count; i++) {
        if (ranks->items[i] < 0) continue;
        if (seen >= 0 && ranks->items[i] != seen) return true;
        seen = ranks->items[i];
    }
    return false;
}
