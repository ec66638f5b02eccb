// Training steps, each with the device work that was launched during it, whenever that ran.
#include "analysis/analysis.h"
#include "analysis/timeline/coverage.h"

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
    int64_t start, end;
    uint32_t process, slice;
    uint32_t device; // the one that `on_device` is about
    Coverage on_device;
    int64_t busy, summed, activities;
} Step;

typedef ARRAY(Step) Steps;

static int compare_steps(const void *left, const void *right) {
    const Step *a = left, *b = right;
    if (a->process != b->process) return COMPARE(a->process, b->process);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->slice, b->slice);
}

static Step *step_holding(const Steps *steps, uint32_t process, int64_t time) {
    Step probe = {.start = time, .process = process, .slice = NONE};
    size_t low = 0;
    for (size_t high = steps->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_steps(&steps->items[middle], &probe) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    Step *step = low ? &steps->items[low - 1] : NULL;
    return step && step->process == process && time < step->end ? step : NULL;
}

static void add_to_step(const Timeline *timeline, const Activity *activity, Step *step) {
    step->activities++;
    step->summed = add_saturating(step->summed, slice_duration(timeline, activity->slice));
    if (step->device != activity->device) {
        step->busy = add_saturating(step->busy, step->on_device.length);
        step->on_device = (Coverage){0};
        step->device = activity->device;
    }
    if (slice_is_placed(timeline, activity->slice))
        coverage_add(&step->on_device, slice_start(timeline, activity->slice), slice_end(timeline, activity->slice));
}

// Returns how many activities belong to no step.
static size_t share_out(const Timeline *timeline, Steps *steps, bool *any_launch) {
    // Some profilers show API calls as a process of their own. With one stepping process there is no doubt whose.
    bool has_one_process = steps->items[0].process == steps->items[steps->count - 1].process;
    size_t outside = 0;
    for (size_t i = 0; i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        Step *step = NULL;
        if (activity->launch != NONE) {
            uint32_t process = has_one_process ? steps->items[0].process : slice_process(timeline, activity->launch);
            step = step_holding(steps, process, slice_start(timeline, activity->launch));
            *any_launch = true;
        }
        if (step) add_to_step(timeline, activity, step);
        outside += !step;
    }
    return outside;
}

static void add_step(const Timeline *timeline, const Step *step, bool has_work, ws_table *table) {
    int64_t number = 0;
    bool is_numbered = slice_step_number(timeline, step->slice, &number);
    TABLE_ADD(table, cell_if(is_numbered, cell_int(number)),
              cell_text(timeline_text(timeline, timeline->processes.items[step->process].id)),
              cell_int(step->start - timeline->start), cell_int(step->end - step->start),
              cell_if(has_work, cell_int(step->activities)),
              cell_if(has_work, cell_sum(add_saturating(step->busy, step->on_device.length))),
              cell_if(has_work, cell_sum(step->summed)));
}

bool timeline_steps(Timeline *timeline, const Request *request, ws_result *result) {
    (void)request;
    ws_table *table = result_add_table(result, &STEPS);
    Steps steps = {0};
    bool ok = true, any_launch = false;
    for (uint32_t slice = 0; ok && slice < timeline->slices.count; slice++)
        if (slice_kind(timeline, slice) == SLICE_STEP && slice_is_placed(timeline, slice))
            ok = ARRAY_ADD(steps, (Step){.start = slice_start(timeline, slice),
                                         .end = slice_end(timeline, slice),
                                         .process = slice_process(timeline, slice),
                                         .slice = slice});
    ARRAY_SORT(steps, compare_steps);
    size_t outside = steps.count ? share_out(timeline, &steps, &any_launch) : 0;
    for (size_t i = 0; i < steps.count; i++)
        add_step(timeline, &steps.items[i], any_launch, table);
    if (outside && any_launch) table_add_note(table, "Activities with no launch in any step: %zu.", outside);
    if (outside && !any_launch)
        table_add_note(table, "The trace links no activity to one launch, so device work cannot be given to steps.");
    ARRAY_FREE(steps);
    return ok;
}
