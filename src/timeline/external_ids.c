// The profiler's own word on which operator an activity is of. It counts only where the launch says nothing, since some
// profilers only repeat the correlation id there.
#include "base/map.h"
#include "timeline/nesting.h"
#include "timeline/operators.h"

#define AMBIGUOUS (NONE - 1)
#define UNCLAIMED (NONE - 2)

enum { SAMPLES = 1000, LONGEST_SKEW = 10000 }; // the second in ns

typedef enum Trust { UNTESTED, TRUSTED, MISLEADING } Trust;

static Trust test_against_nesting(const Timeline *timeline) {
    size_t tested = 0, agreeing = 0;
    for (size_t i = 0; i < timeline->activities.count; i += timeline->activities.count / SAMPLES + 1) {
        uint32_t owner = timeline->operators.owners.items[i];
        uint64_t id =
            owner == NONE ? NO_ID : slice_number(&timeline->external_ids, timeline->activities.items[i].slice);
        if (id == NO_ID) continue;
        tested++;
        // A profiler may name an operator around the innermost.
        for (int climbs = 0; climbs < 4 && owner != NONE;
             climbs++, owner = timeline->operators.nesting.parent.items[owner]) {
            if (slice_number(&timeline->external_ids, timeline->operators.nesting.order.items[owner]) != id) continue;
            agreeing++;
            break;
        }
    }
    return !tested ? UNTESTED : 10 * agreeing >= 9 * tested ? TRUSTED : MISLEADING;
}

static uint64_t id_to_follow(const Timeline *timeline, size_t index, Trust trust) {
    const Activity *activity = &timeline->activities.items[index];
    uint64_t id = timeline->operators.owners.items[index] == NONE
                      ? slice_number(&timeline->external_ids, activity->slice)
                      : NO_ID;
    return trust == UNTESTED && (uint32_t)id == (uint32_t)activity->correlation ? NO_ID : id;
}

// A launch may lie outside its operator only by the skew between their clocks.
static bool is_near_launch(const Timeline *timeline, const Activity *activity, uint32_t slice) {
    return activity->launch == NONE || (slice_start(timeline, slice) - activity->launch_start <= LONGEST_SKEW &&
                                        activity->launch_start - slice_end(timeline, slice) <= LONGEST_SKEW);
}

bool follow_external_ids(Timeline *timeline) {
    Trust trust = test_against_nesting(timeline);
    Map slices = {0}; // by the ids that activities ask for
    bool ok = true;
    for (size_t i = 0; ok && trust != MISLEADING && i < timeline->activities.count; i++) {
        uint64_t id = id_to_follow(timeline, i, trust);
        ok = id == NO_ID || map_put(&slices, id, UNCLAIMED);
    }
    for (size_t i = 0; ok && slices.count && i < timeline->external_ids.count; i++) {
        SliceNumber row = timeline->external_ids.items[i];
        MapEntry *entry = map_probe(&slices, row.number);
        if (entry->value != NONE && slice_kind(timeline, row.slice) == operator_kind(timeline) &&
            slice_is_placed(timeline, row.slice))
            entry->value = entry->value == UNCLAIMED ? row.slice : AMBIGUOUS;
    }
    for (size_t i = 0; ok && slices.count && i < timeline->activities.count; i++) {
        uint32_t slice = map_get(&slices, id_to_follow(timeline, i, trust));
        if (slice < UNCLAIMED && is_near_launch(timeline, &timeline->activities.items[i], slice))
            timeline->operators.owners.items[i] = nesting_place_of(&timeline->operators.nesting, timeline, slice);
    }
    map_free(&slices);
    return ok;
}
