// An asynchronous program has many ranges open on one thread, and they end in any order. They are not a stack.
#include "analysis/timeline/call_tree.h"
#include "timeline/nesting.h"

// Fewer can come of one range that is closed late.
enum { FEWEST_CROSSINGS = 4 };

typedef struct Finder {
    const Timeline *timeline;
    Indexes open, crossing; // places
    ARRAY(bool) labels;     // of which a range crosses another
} Finder;

static bool is_range(const Label *label) {
    return label->kind == SLICE_RANGE || label->kind == SLICE_OTHER;
}

static int64_t end_at(const Timeline *timeline, uint32_t place) {
    return slice_end(timeline, timeline->nesting.order.items[place]);
}

// Times that are rounded to microseconds let a child outlast its parent by one.
static bool find_crossings(Finder *finder, Span places) {
    enum { ROUNDING = 1000 };
    const Timeline *timeline = finder->timeline;
    Indexes *open = &finder->open;
    open->count = finder->crossing.count = 0;
    for (uint32_t place = (uint32_t)places.first; place < places.end; place++) {
        uint32_t slice = timeline->nesting.order.items[place];
        if (!is_range(slice_label(timeline, slice))) continue;
        for (; open->count && end_at(timeline, open->items[open->count - 1]) < slice_end(timeline, slice);
             open->count--) {
            uint32_t other = open->items[open->count - 1];
            if (end_at(timeline, other) - slice_start(timeline, slice) > ROUNDING &&
                slice_end(timeline, slice) - end_at(timeline, other) > ROUNDING &&
                (!ARRAY_ADD(finder->crossing, other) || !ARRAY_ADD(finder->crossing, place)))
                return false;
        }
        if (!ARRAY_ADD(*open, place)) return false;
    }
    return true;
}

bool find_ranges_in_flight(const Timeline *timeline, InFlight *marks) {
    const Nesting *nesting = &timeline->nesting;
    Finder finder = {timeline};
    bool ok = ARRAY_EXTEND(finder.labels, timeline->labels.count);
    for (size_t track = 0; ok && track < timeline->tracks.count; track++) {
        Span places = nesting_track(nesting, track);
        ok = find_crossings(&finder, places);
        if (finder.crossing.count < 2 * (size_t)FEWEST_CROSSINGS) continue;
        ok = ok && ARRAY_EXTEND(*marks, nesting->order.count);
        for (size_t i = 0; i < finder.crossing.count; i++)
            finder.labels.items[timeline->slices.label.items[nesting->order.items[finder.crossing.items[i]]]] = true;
        for (size_t place = places.first; ok && place < places.end; place++)
            marks->items[place] = finder.labels.items[timeline->slices.label.items[nesting->order.items[place]]];
    }
    ARRAY_FREE(finder.open);
    ARRAY_FREE(finder.crossing);
    ARRAY_FREE(finder.labels);
    return ok;
}
