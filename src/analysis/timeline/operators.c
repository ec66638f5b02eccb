#include "analysis/timeline/operators.h"

#define AMBIGUOUS (NONE - 1)

static bool lacks_a_launch(const Timeline *timeline) {
    for (size_t i = 0; i < timeline->activities.count; i++)
        if (timeline->activities.items[i].launch == NONE) return true;
    return false;
}

static bool index_external_ids(Operators *operators) {
    for (size_t i = 0; i < operators->nesting.order.count; i++) {
        uint32_t slice = operators->nesting.order.items[i],
                 id = slice_names_get(&operators->timeline->slices.external_id, slice);
        if (id && !map_put(&operators->by_external_id, id,
                           map_get(&operators->by_external_id, id) == NONE ? slice : AMBIGUOUS))
            return false;
    }
    return true;
}

bool operators_find(Operators *operators, const Timeline *timeline) {
    operators->timeline = timeline;
    operators->are_ranges =
        !timeline->slices.count || !memchr(timeline->slices.kind.items, SLICE_OPERATOR, timeline->slices.count);
    return nesting_build(&operators->nesting, timeline, BIT(operators->are_ranges ? SLICE_RANGE : SLICE_OPERATOR)) &&
           (!lacks_a_launch(timeline) || index_external_ids(operators));
}

void operators_free(Operators *operators) {
    nesting_free(&operators->nesting);
    map_free(&operators->by_external_id);
}

uint32_t operator_of(Operators *operators, const Activity *activity) {
    const Timeline *timeline = operators->timeline;
    if (activity->launch == NONE) {
        // Some profilers only repeat the correlation id there, which would name a wrong operator.
        uint32_t id = slice_names_get(&timeline->slices.external_id, activity->slice),
                 slice = map_get(&operators->by_external_id, id);
        return slice == AMBIGUOUS || id == (uint32_t)timeline->slices.correlation.items[activity->slice] ? NONE : slice;
    }
    int64_t time = slice_start(timeline, activity->launch);
    uint32_t slice = nesting_slice_near(&operators->nesting, timeline, timeline->slices.track.items[activity->launch],
                                        time, &operators->last_place);
    while (slice != NONE && slice_end(timeline, slice) <= time)
        slice = operators->nesting.parent.items[slice];
    return slice;
}
