// Reducing a timeline to its ranks.
#include "analysis/timeline/job.h"

#include "base/cxx_name.h"
#include "timeline/naming.h"
#include "timeline/operator_inputs.h"

// Times later than this, the year 2001, are taken to count from 1970.
#define EARLIEST_CLOCK INT64_C(1000000000000000000)

enum { MOST_CALLERS = 16 }; // what describes a collective lies close around its launch

typedef struct Reducer {
    Job *job;
    const Timeline *timeline;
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
    uint32_t slice = nesting_slice_at(&reducer->callers, timeline, timeline->slices.track.items[launch],
                                      slice_start(timeline, launch));
    for (size_t depth = 0; slice != NONE && depth < MOST_CALLERS;
         depth++, slice = reducer->callers.parent.items[slice]) {
        Text caller = slice_name(timeline, slice);
        if (collective_of(reducer, slice)) return collective_of(reducer, slice);
        if (!take_collective_name(&caller)) continue;
        *name = caller;
        *bytes = operator_input_bytes(
            operator_inputs_read(timeline_text(timeline, slice_names_get(&timeline->slices.inputs, slice)),
                                 &reducer->scratch),
            0);
    }
    return NULL;
}

static bool add_exchange(Reducer *reducer, const Activity *activity, int64_t clock) {
    const Timeline *timeline = reducer->timeline;
    Exchange exchange = {add_saturating(slice_start(timeline, activity->slice), clock),
                         slice_duration(timeline, activity->slice), -1, -1, -1};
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
        cxx_short_name(&reducer->scratch, slice_name(timeline, activity->slice));
        name = buffer_view(&reducer->scratch);
    }
    exchange.name = symbols_id(&reducer->job->names, name);
    exchange.group = symbols_id(&reducer->job->names, group);
    return exchange.name != NONE && exchange.group != NONE && ARRAY_ADD(reducer->job->exchanges, exchange);
}

static bool add_rank(Reducer *reducer, Rank rank, size_t first_activity, size_t activity_count) {
    const Timeline *timeline = reducer->timeline;
    bool counts_from_1970 = timeline->start >= EARLIEST_CLOCK;
    rank.has_clock = counts_from_1970 || timeline->epoch != NO_TIME;
    rank.first_exchange = reducer->job->exchanges.count;
    KeyedArray order = {0};
    bool ok = true;
    for (size_t i = first_activity; ok && i < first_activity + activity_count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        ok = activity->work != WORK_COMMUNICATION || !slice_is_placed(timeline, activity->slice) ||
             ARRAY_ADD(order, (Keyed){slice_start(timeline, activity->slice), (uint32_t)i});
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++)
        ok = add_exchange(reducer, &timeline->activities.items[order.items[i].index],
                          rank.has_clock && !counts_from_1970 ? timeline->epoch : 0);
    rank.exchange_count = order.count;
    ARRAY_FREE(order);
    return ok && ARRAY_ADD(reducer->job->ranks, rank);
}

bool job_add_timeline(Job *job, const Part *part, Text path) {
    const Timeline *timeline = part->timeline;
    const char *note = why_no_device_work(part);
    Reducer reducer = {job, timeline};
    Rank rank = {timeline->rank,
                 timeline->world_size,
                 timeline->devices.count == 1 ? timeline->devices.items[0].id : -1,
                 .parts = break_down_all(timeline),
                 .path = symbols_id(&job->names, path),
                 .note = symbols_id(&job->names, text_of(note ? note : ""))};
    bool ok = rank.path != NONE && rank.note != NONE, is_one = timeline->rank >= 0 || !timeline->devices.count;
    for (uint32_t i = 0; ok && i < timeline->collectives.count; i++)
        ok = map_put(&reducer.collective_of, timeline->collectives.items[i].slice, i);
    if (ok && is_one) ok = add_rank(&reducer, rank, 0, timeline->activities.count);
    for (size_t i = 0; ok && !is_one && i < timeline->devices.count; i++) {
        const Device *device = &timeline->devices.items[i];
        rank.device = device->id;
        rank.parts = break_down(timeline, device);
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
