// What can be settled only once the whole timeline is there.
#include "timeline/activities.h"
#include "timeline/builder.h"

#define SECOND INT64_C(1000000000)

typedef struct Bounds {
    int64_t start, end;
} Bounds;

static void widen(Bounds *extent, int64_t start, int64_t end) {
    if (start == NO_TIME) return;
    extent->start = MIN(extent->start, start);
    extent->end = MAX(extent->end, end);
}

// A start of 0 is legal. It is the profiler's mark for "not recorded" only if the rest of the trace is far away.
static bool is_zeroed(bool is_activity, int64_t duration, Bounds rest) {
    int64_t gap = rest.start, span = rest.end - rest.start;
    if (gap <= span) return false;
    if (is_activity && !duration && gap >= SECOND && gap / 100 > span) return true;
    // A slice that reaches the rest may be its real root, unless that would have lasted for days.
    return gap >= (duration < gap ? 3600 : 24 * 3600) * SECOND;
}

typedef struct Survey {
    Bounds extent; // of the slices that do not start at 0
    bool has_zeros, has_unplaced;
} Survey;

typedef struct Surveyor {
    const Timeline *timeline;
    ARRAY(Survey) shares;
} Surveyor;

static bool survey_share(void *context, size_t share, size_t worker) {
    (void)worker;
    const Surveyor *surveyor = context;
    const Timeline *timeline = surveyor->timeline;
    Span span = span_share(slice_count(timeline), share, surveyor->shares.count);
    Survey survey = {{INT64_MAX, INT64_MIN}};
    for (size_t slice = span.first; slice < span.end; slice++) {
        int64_t start = slice_start(timeline, slice);
        if (LIKELY(start && start != NO_TIME))
            widen(&survey.extent, start, slice_end(timeline, slice));
        else
            *(start ? &survey.has_unplaced : &survey.has_zeros) = true;
    }
    surveyor->shares.items[share] = survey;
    return true;
}

static bool survey_slices(const Timeline *timeline, Survey *whole) {
    Surveyor surveyor = {timeline};
    size_t shares = timeline_shares(timeline, slice_count(timeline));
    bool ok = ARRAY_RESIZE(surveyor.shares, shares) && parallel_for(shares, shares, survey_share, &surveyor);
    *whole = (Survey){{INT64_MAX, INT64_MIN}};
    for (const Survey *part = surveyor.shares.items; ok && part < surveyor.shares.items + shares; part++) {
        widen(&whole->extent, part->extent.start, part->extent.end);
        whole->has_zeros |= part->has_zeros;
        whole->has_unplaced |= part->has_unplaced;
    }
    ARRAY_FREE(surveyor.shares);
    return ok;
}

static void unplace_zeroed_slices(Timeline *timeline, Survey *survey) {
    Bounds rest = survey->extent;
    for (uint32_t slice = 0; slice < slice_count(timeline); slice++) {
        int64_t *duration = &timeline->slices.duration.items[slice];
        if (slice_start(timeline, slice)) continue;
        if (rest.start > rest.end || !is_zeroed(slice_kind(timeline, slice) == SLICE_ACTIVITY, *duration, rest)) {
            widen(&survey->extent, 0, *duration);
            continue;
        }
        damage_note(&timeline->damage, DAMAGE_ZEROED_TIME, AT_EVENT, slice_record(timeline, slice));
        timeline->slices.start.items[slice] = NO_TIME;
        survey->has_unplaced = true;
        if (*duration >= rest.start) *duration = 0; // it was measured from the false start
    }
}

static void close_unclosed_slices(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    int64_t latest = NO_TIME;
    if (!builder->unclosed.count) return;
    for (size_t slice = 0; slice < slice_count(timeline); slice++)
        latest = MAX(latest, slice_end(timeline, slice));
    for (size_t i = 0; i < timeline->instants.count; i++)
        latest = MAX(latest, timeline->instants.items[i].time);
    for (size_t i = 0; i < builder->unclosed.count; i++)
        timeline->slices.duration.items[builder->unclosed.items[i]] =
            MIN(latest - slice_start(timeline, builder->unclosed.items[i]), TIME_LIMIT);
}

static bool find_extent(Timeline *timeline) {
    Survey survey;
    if (!survey_slices(timeline, &survey)) return false;
    if (survey.has_zeros) unplace_zeroed_slices(timeline, &survey);
    timeline->facts.has_unplaced = survey.has_unplaced;
    Bounds extent = survey.extent;
    if (extent.start > extent.end) {
        for (size_t i = 0; i < timeline->instants.count; i++)
            widen(&extent, timeline->instants.items[i].time, timeline->instants.items[i].time);
        for (size_t i = 0; i < timeline->counters.count; i++)
            widen(&extent, timeline->counters.items[i].time, timeline->counters.items[i].time);
        for (size_t i = 0; i < timeline->async_spans.count; i++) {
            const AsyncSpan *span = &timeline->async_spans.items[i];
            widen(&extent, span->start, MAX(span->start, span->end));
        }
    }
    for (size_t i = 0; i < timeline->allocations.count; i++)
        widen(&extent, timeline->allocations.items[i].time, timeline->allocations.items[i].time);
    if (extent.start > extent.end) return true;
    timeline->facts.start = extent.start;
    timeline->facts.end = extent.end;
    return true;
}

static int compare_devices(const void *left, const void *right) {
    const Device *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->process, b->process);
}

// A reader need make a device only if it has more to say of it.
static bool settle_labels(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    Label *labels = timeline->labels.items;
    for (uint32_t i = 0; i < timeline->labels.count; i++) {
        timeline->facts.has_operators |= labels[i].kind == SLICE_OPERATOR;
        if (labels[i].kind == SLICE_ACTIVITY &&
            builder_device(builder, label_process(timeline, i), labels[i].device_id) == NONE)
            return false;
    }
    ARRAY_SORT(timeline->devices, compare_devices);
    for (uint32_t i = 0; i < timeline->devices.count; i++) {
        const Device *device = &timeline->devices.items[i];
        map_probe(&builder->device_index, key_pair(device->process, (uint32_t)device->id))->value = i;
    }
    for (uint32_t i = 0; i < timeline->labels.count; i++)
        if (labels[i].kind == SLICE_ACTIVITY)
            labels[i].device = builder_device(builder, label_process(timeline, i), labels[i].device_id);
    return true;
}

// Each segment has counted its own.
static void merge_flaws(Timeline *timeline) {
    Flaw *flaws = timeline->flaws.items;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->flaws.count; i++) {
        size_t same = 0;
        while (same < kept && flaws[same].words != flaws[i].words)
            same++;
        if (same < kept)
            flaws[same].count += flaws[i].count;
        else
            flaws[kept++] = flaws[i];
    }
    timeline->flaws.count = kept;
}

bool builder_finish(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    close_unclosed_slices(builder);
    merge_flaws(timeline);
    timeline->ready |= builder->needs;
    return text_writer_finish(&builder->texts, timeline) && find_extent(timeline) && settle_labels(builder) &&
           activities_derive(timeline);
}
