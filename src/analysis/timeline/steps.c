// Training steps, each with the device work that was launched during it, whenever that ran.
#include "analysis/timeline/coverage.h"
#include "analysis/timeline/summary.h"

static const Column STEP_COLUMNS[] = {
    {"step", WS_TYPE_ID, "step", 0},
    {"process", WS_TYPE_TEXT, NULL, 0},
    {"start_ns", WS_TYPE_TIME, NULL, 0},
    {"duration_ns", WS_TYPE_TIME, "host time", 0},
    {"activities", WS_TYPE_COUNT, "activities", 0},
    {"busy_ns", WS_TYPE_TIME, "device busy", 0},
    {"activity_ns", WS_TYPE_TIME, "summed", COLUMN_OPTIONAL},
};
static const TableKind STEPS = {"steps", "Steps", COLUMNS(STEP_COLUMNS), LAYOUT_GRID, 5};

typedef struct Step {
    uint32_t device; // the one that `on_device` is about
    Coverage on_device;
    int64_t busy, summed, activities;
} Step;

static void add_to_step(const Timeline *timeline, const Activity *activity, Step *step) {
    step->activities++;
    step->summed = add_saturating(step->summed, activity->duration);
    if (step->device != activity_label(timeline, activity)->device) {
        step->busy = add_saturating(step->busy, step->on_device.length);
        step->on_device = (Coverage){0};
        step->device = activity_label(timeline, activity)->device;
    }
    if (activity_is_placed(activity)) coverage_add(&step->on_device, activity->start, activity_end(activity));
}

static void add_step(const Timeline *timeline, const StepRange *range, const Step *step, bool has_work,
                     ws_table *table) {
    TABLE_ADD(table, cell_known(range->number),
              cell_text(timeline_text(timeline, timeline->processes.items[range->process].id)),
              cell_int(range->start - timeline->facts.start), cell_int(range->end - range->start),
              cell_if(has_work, cell_int(step->activities)),
              cell_if(has_work, cell_sum(add_saturating(step->busy, step->on_device.length))),
              cell_if(has_work, cell_sum(step->summed)));
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    const Selection *selection = request->selection;
    const Steps *ranges = &timeline->steps;
    ws_table *table = result_add_table(result, &STEPS);
    ARRAY(Step) steps = {0};
    if (!ARRAY_EXTEND(steps, ranges->count)) return false;
    size_t outside = 0;
    bool any_launch = timeline->facts.has_launches;
    for (size_t i = 0; ranges->count && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        uint32_t step = activity->step;
        if (step != NONE) add_to_step(timeline, activity, &steps.items[step]);
        outside += step == NONE;
    }
    for (size_t i = 0; i < ranges->count; i++)
        if (selection_holds_step(selection, i) || steps.items[i].activities)
            add_step(timeline, &ranges->items[i], &steps.items[i], any_launch, table);
    if (outside && any_launch) table_add_note(table, "Activities with no launch in any step: %zu.", outside);
    if (outside && !any_launch)
        table_add_note(table, "The trace links no activity to one launch, so device work cannot be given to steps.");
    ARRAY_FREE(steps);
    return true;
}

const TimelinePass STEPS_PASS = {run};
