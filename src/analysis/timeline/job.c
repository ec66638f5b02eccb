// Reducing a timeline to its ranks.
#include "analysis/timeline/job.h"

#include "base/cxx_name.h"
#include "base/sort.h"
#include "timeline/nesting.h"
#include "timeline/operator_inputs.h"

// Times later than this, the year 2001, are taken to count from 1970.
#define EARLIEST_CLOCK INT64_C(1000000000000000000)

enum { MOST_CALLERS = 16 }; // what describes a collective lies close around its launch

typedef struct Reducer {
    Job *job;
    const Timeline *timeline;
    const Selection *selection;
    Map collective_of; // by slice
    Nesting callers;
    bool has_callers;
    Buffer scratch;
} Reducer;

static const Collective *collective_of(const Reducer *reducer, uint32_t slice) {
    uint32_t index = map_get(&reducer->collective_of, slice);
    return index == NONE ? NULL : &reducer->timeline->collectives.items[index];
}

// Older traces describe a collective only where the host asks for it.
static const Collective *ask_callers(Reducer *reducer, uint32_t launch, Text *name, int64_t *bytes) {
    const Timeline *timeline = reducer->timeline;
    uint32_t place =
        nesting_at(&reducer->callers, timeline, slice_track(timeline, launch), slice_start(timeline, launch));
    for (size_t depth = 0; place != NONE && depth < MOST_CALLERS;
         depth++, place = reducer->callers.parent.items[place]) {
        uint32_t slice = reducer->callers.order.items[place];
        const Label *label = slice_label(timeline, slice);
        if (collective_of(reducer, slice)) return collective_of(reducer, slice);
        if (!name_has(timeline, label->name, NAME_OF_COLLECTIVE)) continue;
        *name = name_after_prefix(timeline, label->name, NAME_OF_COLLECTIVE);
        *bytes =
            operator_input_bytes(operator_inputs_read(timeline_text(timeline, label->inputs), &reducer->scratch), 0);
    }
    return NULL;
}

static bool add_exchange(Reducer *reducer, const Activity *activity, int64_t clock) {
    const Timeline *timeline = reducer->timeline;
    Exchange exchange = {add_saturating(activity->start, clock), activity->duration, -1, -1, -1};
    Text name = {0}, group = TEXT("");
    const Collective *told = collective_of(reducer, activity->slice);
    if (!told && activity->launch != NONE) {
        if (!reducer->has_callers &&
            !nesting_build(&reducer->callers, timeline, BIT(SLICE_OPERATOR) | BIT(SLICE_RANGE)))
            return false;
        reducer->has_callers = true;
        told = ask_callers(reducer, activity->launch, &name, &exchange.bytes);
    }
    if (told) {
        exchange = (Exchange){exchange.start, exchange.duration, told->bytes, told->group_size, told->sequence};
        if (told->name != NO_NAME) name = timeline_text(timeline, told->name);
        group = timeline_text(timeline, told->group);
    }
    if (!name.length) {
        reducer->scratch.length = 0;
        cxx_short_name(&reducer->scratch, activity_name(timeline, activity));
        name = buffer_view(&reducer->scratch);
    }
    exchange.name = symbols_id(&reducer->job->names, name);
    exchange.group = symbols_id(&reducer->job->names, group);
    return exchange.name != NONE && exchange.group != NONE && ARRAY_ADD(reducer->job->exchanges, exchange);
}

static bool add_rank(Reducer *reducer, Rank rank, size_t first_activity, size_t activity_count) {
    const Timeline *timeline = reducer->timeline;
    const Selection *selection = reducer->selection;
    bool counts_from_1970 = timeline->facts.start >= EARLIEST_CLOCK;
    rank.has_clock = counts_from_1970 || timeline->facts.epoch != NO_TIME;
    rank.first_exchange = reducer->job->exchanges.count;
    KeyedArray order = {0};
    bool ok = true;
    for (size_t i = first_activity; ok && i < first_activity + activity_count; i++) {
        const Activity *activity = &selection->activities.items[i];
        ok = activity_work(timeline, activity) != WORK_COMMUNICATION || !activity_is_placed(activity) ||
             ARRAY_ADD(order, (Keyed){activity->start, (uint32_t)i});
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++)
        ok = add_exchange(reducer, &selection->activities.items[order.items[i].index],
                          rank.has_clock && !counts_from_1970 ? timeline->facts.epoch : 0);
    rank.exchange_count = order.count;
    ARRAY_FREE(order);
    return ok && ARRAY_ADD(reducer->job->ranks, rank);
}

bool job_add_timeline(Job *job, const Selection *selection, Text path) {
    const Timeline *timeline = selection->timeline;
    const char *note = why_no_device_work(selection);
    Reducer reducer = {job, timeline, selection};
    Rank rank = {timeline->facts.rank,
                 timeline->facts.world_size,
                 selection->devices.count == 1 ? selection->devices.items[0].id : -1,
                 .parts = break_down_all(selection),
                 .path = symbols_id(&job->names, path),
                 .note = symbols_id(&job->names, text_of(note ? note : ""))};
    bool ok = rank.path != NONE && rank.note != NONE, is_one = timeline->facts.rank >= 0 || !selection->devices.count;
    for (uint32_t i = 0; ok && i < timeline->collectives.count; i++)
        ok = map_put(&reducer.collective_of, timeline->collectives.items[i].slice, i);
    if (ok && is_one) ok = add_rank(&reducer, rank, 0, selection->activities.count);
    for (size_t i = 0; ok && !is_one && i < selection->devices.count; i++) {
        const Device *device = &selection->devices.items[i];
        rank.device = device->id;
        rank.parts = break_down(selection, device);
        ok = add_rank(&reducer, rank, device->first_activity, device->activity_count);
    }
    ok = ok && !reducer.scratch.failed;
    map_free(&reducer.collective_of);
    nesting_free(&reducer.callers);
    buffer_free(&reducer.scratch);
    return ok;
}

void job_free(Job *job) {
    symbols_free(&job->names);
    ARRAY_FREE(job->ranks);
    ARRAY_FREE(job->exchanges);
}
