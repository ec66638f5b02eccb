// Pairs the begins and ends that a reader has met as events of their own.
#include "timeline/builder.h"
#include "timeline/pairing.h"
#include "json/value.h"

static int64_t latest_time(const Builder *builder) {
    const Timeline *timeline = &builder->timeline;
    int64_t latest = NO_TIME;
    for (size_t slice = 0; slice < slice_count(timeline); slice++)
        if (slice_is_placed(timeline, slice)) latest = MAX(latest, slice_end(timeline, slice));
    for (size_t i = 0; i < builder->slice_marks.count; i++)
        latest = MAX(latest, builder->slice_marks.items[i].time);
    for (size_t i = 0; i < timeline->instants.count; i++)
        latest = MAX(latest, timeline->instants.items[i].time);
    return latest;
}

static void set_end(Timeline *timeline, const SliceMark *begin, int64_t until) {
    if (begin->time != NO_TIME && until != NO_TIME)
        timeline->slices.duration.items[begin->slice] =
            usable_duration(&timeline->damage, begin->time, until - begin->time, begin->record);
}

// A reader gives each begin a row among the correlations, in case its end has one.
static bool close_slice(Timeline *timeline, const SliceMark *begin, const SliceMark *end, size_t *row) {
    set_end(timeline, begin, end->time);
    if (end->correlation != NO_ID) {
        *row = slice_numbers_seek(&timeline->correlations, begin->slice, *row);
        timeline->correlations.items[*row].number = end->correlation;
    }
    return ARRAY_ADD(timeline->end_records, (SliceNumber){end->record, begin->slice});
}

static bool close_slices(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    const SliceMark *own = builder->slice_marks.items;
    Marks marks = {0};
    bool ok = ARRAY_RESIZE(marks, builder->slice_marks.count);
    for (size_t i = 0; ok && i < marks.count; i++)
        marks.items[i] = (Mark){own[i].time, own[i].track, .is_begin = own[i].slice != NONE};
    ok = ok && pair_marks(&marks);
    int64_t latest = ok && marks.count ? latest_time(builder) : NO_TIME;
    for (size_t i = 0, row = 0; ok && i < marks.count; i++) {
        const Mark *mark = &marks.items[i];
        if (mark->partner == NONE)
            damage_note(&timeline->damage, mark->is_begin ? DAMAGE_UNCLOSED_BEGIN : DAMAGE_SURPLUS_END, AT_EVENT,
                        own[i].record);
        if (mark->is_begin && mark->partner == NONE) set_end(timeline, &own[i], latest);
        if (mark->is_begin && mark->partner != NONE) ok = close_slice(timeline, &own[i], &own[mark->partner], &row);
    }
    ARRAY_FREE(marks);
    return ok;
}

static bool group_span_marks(const Builder *builder, Marks *marks) {
    Symbols groups = {0};
    bool ok = ARRAY_RESIZE(*marks, builder->span_marks.count);
    for (size_t i = 0; ok && i < marks->count; i++) {
        const SpanMark *own = &builder->span_marks.items[i];
        uint32_t group = symbols_id(&groups, text_between((const char *)&own->id, (const char *)(own + 1)));
        marks->items[i] = (Mark){own->time, group, .is_begin = own->is_begin};
        ok = group != NONE;
    }
    symbols_free(&groups);
    return ok;
}

// A trace is a window on a longer run, so an async span with one end missing is no damage.
static bool close_spans(Builder *builder) {
    Timeline *timeline = &builder->timeline;
    Marks marks = {0};
    bool ok = group_span_marks(builder, &marks) && pair_marks(&marks);
    for (size_t i = 0; ok && builder->span_marks.items && i < marks.count; i++) {
        const SpanMark *own = &builder->span_marks.items[i],
                       *other =
                           marks.items[i].partner == NONE ? NULL : &builder->span_marks.items[marks.items[i].partner];
        if (!other)
            ok = builder_note_flaw(builder, "unpaired-async",
                                   own->is_begin ? "an async span never ends" : "an async end has no begin",
                                   own->record);
        if (ok && own->is_begin)
            ok = ARRAY_ADD(timeline->async_spans,
                           (AsyncSpan){own->time, other ? other->time : NO_TIME, own->record,
                                       other ? other->record : NO_RECORD, own->label,
                                       timeline_label(timeline, (other ? other : own)->label)->track});
    }
    ARRAY_FREE(marks);
    return ok;
}

bool builder_pair_marks(Builder *builder) {
    return close_slices(builder) && close_spans(builder);
}
