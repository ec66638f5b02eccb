#include "timeline/selection.h"

#include <stdlib.h>

#include "timeline/graphs/graphs.h"
#include "timeline/nesting.h"

typedef struct Chooser {
    Selection *selection;
    Timeline *timeline;
    bool needs_owners, needs_origins;
    ws_error *error;
} Chooser;

unsigned needs_of_timeline(unsigned needs) {
    return (needs & NEEDS_ALL) | (needs & NEEDS_CHOSEN_OPERATORS ? NEEDS_OPERATORS | NEEDS_BACKWARD : 0U);
}

static bool is_in_window(const Selection *selection, int64_t time) {
    const Choice *choice = &selection->choice;
    if (!choice->start && !choice->end) return true;
    if (time == NO_TIME) return false;
    time -= selection->timeline->facts.start;
    return time >= choice->start && (!choice->end || time < choice->end);
}

static bool is_chosen_step(const Selection *selection, uint32_t step) {
    int64_t number = step == NONE ? -1 : selection->timeline->steps.items[step].number;
    return selection->choice.first_step < 0 ||
           (number >= selection->choice.first_step && number <= selection->choice.last_step);
}

bool selection_holds(const Selection *selection, uint32_t process, int64_t time) {
    return is_in_window(selection, time) &&
           (selection->choice.first_step < 0 || is_chosen_step(selection, step_at(selection->timeline, process, time)));
}

// The window on the trace's own clock.
static void find_window(const Selection *selection, int64_t *start, int64_t *end) {
    const Choice *choice = &selection->choice;
    int64_t origin = selection->timeline->facts.start;
    bool has_window = (choice->start || choice->end) && origin != NO_TIME;
    *start = has_window ? add_saturating(origin, choice->start) : INT64_MIN;
    *end = has_window && choice->end ? add_saturating(origin, choice->end) : INT64_MAX;
}

// As in step_at, the steps of a lone stepping process are those of all.
void selection_bounds(const Selection *selection, uint32_t process, int64_t *start, int64_t *end) {
    const Steps *steps = &selection->timeline->steps;
    find_window(selection, start, end);
    if (selection->choice.first_step < 0) return;
    if (steps->count && steps->items[0].process == steps->items[steps->count - 1].process) process = NONE;
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (uint32_t i = 0; i < steps->count; i++) {
        if (!is_chosen_step(selection, i) || (process != NONE && steps->items[i].process != process)) continue;
        first = MIN(first, steps->items[i].start);
        last = MAX(last, steps->items[i].end);
    }
    *start = MAX(*start, first);
    *end = MAX(MIN(*end, last), *start);
}

static bool require(const Chooser *chooser, const void *table, size_t first, size_t end) {
    return timeline_require_rows(chooser->timeline, table, (Span){first, end}, chooser->error);
}

// These read a row's start, or fail.
typedef bool StartReader(const Chooser *chooser, size_t row, int64_t *start);

static bool start_of_activity(const Chooser *chooser, size_t row, int64_t *start) {
    if (!require(chooser, &chooser->timeline->activities, row, row + 1)) return false;
    *start = chooser->timeline->activities.items[row].start;
    return true;
}

static bool start_of_operator(const Chooser *chooser, size_t place, int64_t *start) {
    const Indexes *order = &chooser->timeline->operators.nesting.order;
    if (!require(chooser, order, place, place + 1) ||
        !require(chooser, &chooser->timeline->slices.start, order->items[place], order->items[place] + 1))
        return false;
    *start = slice_start(chooser->timeline, order->items[place]);
    return true;
}

// The first of `rows` that starts at `time` or later.
static size_t first_from(const Chooser *chooser, StartReader *read, Span rows, int64_t time) {
    if (time == INT64_MIN || time == INT64_MAX) return time < 0 ? rows.first : rows.end;
    int64_t start;
    return FIRST_FAILING(row, rows.first, rows.end, read(chooser, row, &start) && start < time);
}

static bool narrow(const Chooser *chooser, StartReader *read, Span *rows, int64_t start, int64_t end) {
    rows->first = first_from(chooser, read, *rows, start);
    rows->end = first_from(chooser, read, *rows, end);
    return chooser->error->status == WS_OK;
}

static bool choose_activities(const Chooser *chooser, Device device) {
    Selection *selection = chooser->selection;
    const Timeline *timeline = chooser->timeline;
    Span rows = {device.first_activity, (size_t)device.first_activity + device.activity_count};
    int64_t start, end;
    find_window(selection, &start, &end);
    if (!narrow(chooser, start_of_activity, &rows, start, end) ||
        !require(chooser, &timeline->activities, rows.first, rows.end) ||
        (chooser->needs_owners && !require(chooser, &timeline->operators.owners, rows.first, rows.end)))
        return false;
    device.first_activity = (uint32_t)selection->activities.count;
    for (size_t i = rows.first; i < rows.end; i++) {
        const Activity *activity = &timeline->activities.items[i];
        if (!is_in_window(selection, activity->start) || !is_chosen_step(selection, activity->step)) continue;
        if (!ARRAY_ADD(selection->activities, *activity) ||
            (chooser->needs_owners && !ARRAY_ADD(selection->owners, timeline->operators.owners.items[i])) ||
            (chooser->needs_origins && !ARRAY_ADD(selection->origins, timeline->replays.origins.items[i])))
            return false;
    }
    device.activity_count = (uint32_t)selection->activities.count - device.first_activity;
    return !device.activity_count || ARRAY_ADD(selection->devices, device);
}

static bool require_slices(const Chooser *chooser, size_t first, size_t end) {
    const Slices *slices = &chooser->timeline->slices;
    return require(chooser, &slices->start, first, end) && require(chooser, &slices->duration, first, end) &&
           require(chooser, &slices->label, first, end);
}

// A track's slices lie near one another in the input, so a few stretches cover them.
static bool require_operators(const Chooser *chooser, Span places) {
    enum { LONGEST_GAP = 4096 };
    const Operators *operators = &chooser->timeline->operators;
    const void *columns[] = {&operators->nesting.order, &operators->nesting.parent, &operators->nesting.self,
                             &operators->device_time, &operators->forward};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!require(chooser, columns[i], places.first, places.end)) return false;
    for (size_t place = places.first; place < places.end;) {
        size_t lowest = operators->nesting.order.items[place], highest = lowest;
        for (; place < places.end; place++) {
            size_t slice = operators->nesting.order.items[place];
            if (slice + LONGEST_GAP < lowest || slice > highest + LONGEST_GAP) break;
            lowest = MIN(lowest, slice);
            highest = MAX(highest, slice);
        }
        if (!require_slices(chooser, lowest, highest + 1)) return false;
    }
    return true;
}

// Whatever holds one of `places` and is not among them holds the first of them too.
static bool add_operators(const Chooser *chooser, Span places) {
    Indexes *chosen = &chooser->selection->operators;
    const Indexes *parents = &chooser->timeline->operators.nesting.parent;
    size_t before = chosen->count;
    if (!require_operators(chooser, places)) return false;
    for (uint32_t outer = parents->items[places.first]; outer != NONE; outer = parents->items[outer])
        if (!require_operators(chooser, (Span){outer, outer + 1}) || !ARRAY_ADD(*chosen, outer)) return false;
    for (size_t low = before, high = chosen->count; low + 1 < high; low++, high--) {
        uint32_t outer = chosen->items[high - 1];
        chosen->items[high - 1] = chosen->items[low];
        chosen->items[low] = outer;
    }
    for (size_t place = places.first; place < places.end; place++)
        if (!ARRAY_ADD(*chosen, (uint32_t)place)) return false;
    return true;
}

static size_t track_of_place(const Nesting *nesting, uint32_t place) {
    return FIRST_FAILING(track, 1, nesting->first.count - 1, nesting->first.items[track] <= place) - 1;
}

static void widen(Span *span, Span more) {
    if (more.first == more.end) return;
    *span = span->first == span->end ? more : (Span){MIN(span->first, more.first), MAX(span->end, more.end)};
}

static bool choose_operators(const Chooser *chooser) {
    const Selection *selection = chooser->selection;
    const Nesting *nesting = &chooser->timeline->operators.nesting;
    ARRAY(Span) spans = {0}; // by track
    bool ok = require(chooser, &nesting->first, 0, nesting->first.count) &&
              ARRAY_EXTEND(spans, chooser->timeline->tracks.count);
    for (const uint32_t *owner = selection->owners.items;
         ok && owner < selection->owners.items + selection->owners.count; owner++)
        if (*owner != NONE) widen(&spans.items[track_of_place(nesting, *owner)], (Span){*owner, *owner + 1});
    for (size_t track = 0; ok && track < spans.count; track++) {
        Span places = nesting_track(nesting, track);
        ok = narrow(chooser, start_of_operator, &places, selection->start, selection->end);
        widen(&places, spans.items[track]);
        ok = ok && (places.first == places.end || add_operators(chooser, places));
    }
    ARRAY_FREE(spans);
    return ok;
}

static int compare_places(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_device_time(Selection *selection, uint32_t place, int64_t time) {
    const Indexes *places = &selection->operators;
    const uint32_t *found = place == NONE || !time || !places->count
                                ? NULL
                                : bsearch(&place, places->items, places->count, sizeof place, compare_places);
    int64_t *sum = found ? &selection->device_times.items[found - places->items] : NULL;
    if (sum) add_to(sum, time);
}

static bool add_up_device_times(Selection *selection) {
    if (!ARRAY_EXTEND(selection->device_times, selection->operators.count)) return false;
    for (size_t i = 0; i < selection->activities.count; i++)
        add_device_time(selection, selection->owners.items[i], selection->activities.items[i].duration);
    for (size_t i = selection->operators.count; i--;)
        add_device_time(selection, selection->timeline->operators.nesting.parent.items[selection->operators.items[i]],
                        selection->device_times.items[i]);
    return true;
}

bool selection_make(Selection *selection, Timeline *timeline, Choice choice, unsigned needs, ws_error *error) {
    *selection =
        (Selection){timeline, choice, choice.first_step < 0 && choice.device < 0 && !choice.start && !choice.end};
    selection_bounds(selection, NONE, &selection->start, &selection->end);
    bool needs_replays = needs & (NEEDS_REPLAYS | NEEDS_CHOSEN_OPERATORS);
    if (needs_replays && !replays_join_own(timeline, error)) return false;
    if (selection->is_whole) {
        selection->origins = (Indexes){timeline->replays.origins.items, timeline->replays.origins.count};
        if (!timeline_require(timeline, needs_of_timeline(needs) | NEEDS_ACTIVITIES, error)) return false;
        selection->devices = (Devices){timeline->devices.items, timeline->devices.count};
        selection->activities = (Activities){timeline->activities.items, timeline->activities.count};
        if (!(needs_of_timeline(needs) & NEEDS_OPERATORS)) return true;
        selection->owners = (Indexes){timeline->operators.owners.items, timeline->operators.owners.count};
        selection->device_times.items = timeline->operators.device_time.items;
        return true;
    }
    Chooser chooser = {selection, timeline, needs_of_timeline(needs) & NEEDS_OPERATORS,
                       needs_replays && timeline->replays.origins.count, error};
    bool ok = timeline_require(timeline, needs & NEEDS_ALL, error);
    ok = ok && require(&chooser, &timeline->syncs, 0, timeline->syncs.count);
    for (size_t i = 0; ok && i < timeline->devices.count; i++)
        ok = !selection_holds_device(selection, timeline->devices.items[i].id) ||
             choose_activities(&chooser, timeline->devices.items[i]);
    return (ok &&
            (!(needs & NEEDS_CHOSEN_OPERATORS) || (choose_operators(&chooser) && add_up_device_times(selection)))) ||
           fail_memory(error);
}

void selection_free(Selection *selection) {
    ARRAY_FREE(selection->devices);
    ARRAY_FREE(selection->activities);
    ARRAY_FREE(selection->owners);
    ARRAY_FREE(selection->origins);
    ARRAY_FREE(selection->operators);
    ARRAY_FREE(selection->device_times);
}

const char *why_no_device_work(const Selection *selection) {
    const Timeline *timeline = selection->timeline;
    if (selection->activities.count) return NULL;
    if (selection->choice.first_step >= 0 && !timeline->steps.count)
        return "The trace has no steps to choose from; a step is a range named ProfilerStep#N or marked by vLLM or "
               "SGLang, and --step-range names others.";
    if (!timeline->activities.count) return "The trace holds no device work.";
    if (selection->choice.first_step >= 0 && !timeline->facts.has_launches)
        return "The trace links no activity to one launch, so device work cannot be given to steps; choose a window of "
               "time.";
    return "No device work lies in the chosen part; `summary` lists the steps and devices, and times count from the "
           "start of the trace.";
}

// The first letters of an API call will do: "cu" or "hi".
Text selection_maker(const Selection *selection) {
    for (size_t i = 0; selection->timeline->facts.has_launches && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (activity->launch == NONE) continue;
        Text name = label_name(selection->timeline, activity->launch_label);
        return timeline_label(selection->timeline, activity->launch_label)->kind == SLICE_API_CALL
                   ? (Text){name.data, MIN(name.length, (size_t)2)}
                   : TEXT("another");
    }
    return TEXT("");
}
