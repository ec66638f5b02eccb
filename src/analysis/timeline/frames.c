#include "analysis/timeline/frames.h"

#include "base/units.h"
#include "base/utf8.h"
#include "timeline/nesting.h"

// Far more than any real stack. It keeps a walk's cost bounded.
enum { DEEPEST_STACK = 4096 };

bool span_walk_begin(SpanWalk *walk, HostSpan span) {
    const Timeline *timeline = walk->timeline;
    const Nesting *nesting = &timeline->nesting;
    walk->span = span;
    walk->open.count = 0;
    for (uint32_t place = nesting_near(nesting, timeline, span.track, span.start, &walk->near);
         place != NONE && walk->open.count < DEEPEST_STACK;
         place = nesting_climb(nesting, timeline, nesting->parent.items[place], span.start))
        if (!ARRAY_ADD(walk->open, place)) return false;
    walk->next = walk->near;
    return true;
}

bool span_walk_next(SpanWalk *walk, Overlap *overlap) {
    const Timeline *timeline = walk->timeline;
    const Nesting *nesting = &timeline->nesting;
    for (;;) {
        if (!walk->open.count && walk->next == nesting->first.items[walk->span.track + 1]) return false;
        uint32_t place = walk->open.count ? walk->open.items[--walk->open.count] : (uint32_t)walk->next++,
                 slice = nesting->order.items[place];
        if (slice_start(timeline, slice) >= walk->span.end) return false;
        *overlap = (Overlap){place, slice_label(timeline, slice), MAX(slice_start(timeline, slice), walk->span.start),
                             MIN(slice_end(timeline, slice), walk->span.end)};
        if (overlap->label->kind < SLICE_ACTIVITY && overlap->start < overlap->end) return true;
    }
}

// The search for a process's main thread: the one with the steps; else the first, whose id is the process's; else the
// one with the most slices. Begins zeroed, and is shown its steps and then its tracks.
typedef struct MainSearch {
    uint32_t stepping, best;
    size_t steps, score;
} MainSearch;

static void consider_step(MainSearch *search, const Timeline *timeline, const StepRange *step) {
    search->best = search->stepping = slice_track(timeline, step->slice);
    search->score = 1;
    search->steps++;
}

static void consider_track(MainSearch *search, const Timeline *timeline, uint32_t index) {
    const Track *track = &timeline->tracks.items[index];
    Span places = nesting_track(&timeline->nesting, index);
    const uint32_t *slices = timeline->nesting.order.items;
    while (places.first < places.end && slice_kind(timeline, slices[places.first]) == SLICE_PROFILER)
        places.first++;
    size_t count = places.end - places.first;
    if (!count || !slice_is_host_work(timeline, slices[places.first])) return;
    size_t score = search->steps && index == search->stepping                  ? (count > search->steps ? SIZE_MAX : 1)
                   : track->id == timeline->processes.items[track->process].id ? SIZE_MAX - 1
                                                                               : count + 1;
    if (score > search->score) search->best = index, search->score = score;
}

uint32_t main_track_of(const Timeline *timeline, uint32_t process) {
    MainSearch search = {0};
    for (const StepRange *step = timeline->steps.items; step < timeline->steps.items + timeline->steps.count; step++)
        if (step->process == process) consider_step(&search, timeline, step);
    for (uint32_t track = 0; track < timeline->tracks.count; track++)
        if (timeline->tracks.items[track].process == process) consider_track(&search, timeline, track);
    return search.score ? search.best : NONE;
}

bool main_tracks_find(const Timeline *timeline, Indexes *tracks) {
    ARRAY(MainSearch) searches = {0};
    bool ok = ARRAY_EXTEND(searches, timeline->processes.count) && ARRAY_RESIZE(*tracks, timeline->processes.count);
    for (size_t i = 0; ok && i < timeline->steps.count; i++)
        consider_step(&searches.items[timeline->steps.items[i].process], timeline, &timeline->steps.items[i]);
    for (uint32_t track = 0; ok && track < timeline->tracks.count; track++)
        consider_track(&searches.items[timeline->tracks.items[track].process], timeline, track);
    for (size_t i = 0; ok && i < searches.count; i++)
        tracks->items[i] = searches.items[i].score ? searches.items[i].best : NONE;
    ARRAY_FREE(searches);
    return ok;
}

static FrameSort sort_of_place(const Timeline *timeline, uint32_t place) {
    return name_has(timeline, place, NAME_IN_LIBRARY | NAME_IN_FRAMEWORK | NAME_OF_IMPORTING) ? FRAME_OF_LIBRARY
                                                                                              : FRAME_OF_USER;
}

FrameSort frame_sort_of(const Timeline *timeline, const Label *label) {
    if (label->kind == SLICE_STEP) return FRAME_OF_STEP;
    if (label->role == LAUNCHES_COLLECTIVE) return FRAME_OF_WORK;
    if (label->kind == SLICE_RANGE || label->role == IS_MODULE) return FRAME_OF_SCOPE;
    if (label->kind != SLICE_PYTHON) return FRAME_OF_WORK;
    if (label->location != NO_NAME) return sort_of_place(timeline, label->location);
    return name_has(timeline, label->name, NAME_HOLDS_PLACE) ? sort_of_place(timeline, label->name) : FRAME_OF_LIBRARY;
}

static uint32_t frame_for(Frames *frames, Frame frame) {
    uint64_t key = key_pair(frame.location, frame.name);
    uint32_t found = map_get(&frames->index, key);
    if (found != NONE) return found;
    return map_put(&frames->index, key, (uint32_t)frames->all.count) && ARRAY_ADD(frames->all, frame)
               ? (uint32_t)frames->all.count - 1
               : NONE;
}

// What of the overlap lies past `*until`, which it moves on.
static int64_t fresh_time(const HostSpan *span, const Overlap *overlap, int64_t *until) {
    int64_t start = MAX(overlap->start, *until);
    *until = MAX(*until, overlap->end);
    return overlap->end <= start ? 0 : span->weight ? span->weight : overlap->end - start;
}

static bool credit(Frames *frames, uint32_t index, const Overlap *overlap) {
    if (index == NONE) return false;
    Frame *frame = &frames->all.items[index];
    if (frame->span != frames->spans) frame->until = NO_TIME;
    frame->span = frames->spans;
    frame->turn = ++frames->turns;
    add_to(&frame->time, fresh_time(&frames->walk.span, overlap, &frame->until));
    return true;
}

// An operator that brings its own stack stands for its caller too.
static bool credit_overlap(Frames *frames, const Overlap *overlap) {
    const Timeline *timeline = frames->walk.timeline;
    const Label *label = overlap->label;
    bool has_caller = label->stack != NO_NAME && label->location != NO_NAME;
    uint32_t *known = &frames->of_label.items[label - timeline->labels.items];
    if (!*known)
        *known = 1 + frame_for(frames, (Frame){label->name, has_caller ? NO_NAME : label->location,
                                               frame_sort_of(timeline, label)});
    return (!has_caller ||
            credit(frames, frame_for(frames, (Frame){label->location, NO_NAME, FRAME_OF_USER}), overlap)) &&
           credit(frames, *known - 1, overlap);
}

bool frames_add(Frames *frames, HostSpan span) {
    if (!ARRAY_EXTEND(frames->of_label, frames->walk.timeline->labels.count) || !span_walk_begin(&frames->walk, span))
        return false;
    frames->spans++;
    add_to(&frames->whole, span.weight ? span.weight : span.end - span.start);
    int64_t shown_until = NO_TIME;
    for (Overlap overlap; span_walk_next(&frames->walk, &overlap);) {
        if (!credit_overlap(frames, &overlap)) return false;
        if (overlap.label->kind != SLICE_STEP) add_to(&frames->shown, fresh_time(&span, &overlap, &shown_until));
        frames->python_calls += overlap.label->kind == SLICE_PYTHON && overlap.start > span.start;
    }
    return true;
}

bool frames_count(Frames *frames, const HostSpans *spans) {
    frames_clear(frames);
    for (size_t i = 0; i < spans->count; i++)
        if (!frames_add(frames, spans->items[i])) return false;
    return true;
}

void frames_clear(Frames *frames) {
    for (size_t i = 0; i < frames->all.count; i++)
        frames->all.items[i].time = 0;
    frames->whole = frames->shown = frames->python_calls = 0;
}

void frames_free(Frames *frames) {
    ARRAY_FREE(frames->walk.open);
    ARRAY_FREE(frames->all);
    ARRAY_FREE(frames->of_label);
    map_free(&frames->index);
}

// The end of a path says more than its start.
static void write_short(Text text, bool is_path, Buffer *out) {
    enum { WIDEST = 80 };
    if (is_path) {
        Text rest = text;
        for (const char *slash; rest.length > WIDEST && (slash = memchr(rest.data, '/', rest.length));)
            rest = text_between(slash + 1, text_end(rest));
        text = rest;
    }
    Text start = utf8_fit(text, WIDEST);
    buffer_text(out, start);
    if (start.length < text.length) buffer_string(out, "...");
}

void frame_write(const Timeline *timeline, const Frame *frame, Buffer *out) {
    buffer_char(out, '`');
    write_short(name_after_prefix(timeline, frame->name, NAME_OF_BACKWARD_ROOT),
                name_has(timeline, frame->name, NAME_HOLDS_PLACE), out);
    buffer_char(out, '`');
    if (frame->location == NO_NAME) return;
    buffer_string(out, " (");
    write_short(timeline_text(timeline, frame->location), true, out);
    buffer_char(out, ')');
}

static bool holds_most(const Frames *frames, const Frame *frame) {
    return frame->time > frames->whole / 2;
}

// Among the frames from that sort on.
static const Frame *innermost_with_most(const Frames *frames, FrameSort least) {
    const Frame *best = NULL;
    for (const Frame *frame = frames->all.items; frame < frames->all.items + frames->all.count; frame++)
        if (frame->sort >= least && holds_most(frames, frame) && (!best || frame_is_inside(frame, best))) best = frame;
    return best;
}

static const Frame *largest_of_the_rest(const Frames *frames) {
    enum { NOTABLE_DIVISOR = 10 };
    const Frame *best = NULL;
    for (const Frame *frame = frames->all.items; frame < frames->all.items + frames->all.count; frame++)
        if (frame->sort >= FRAME_OF_WORK && !holds_most(frames, frame) &&
            frame->time > frames->whole / NOTABLE_DIVISOR &&
            (!best || frame->time > best->time || (frame->time == best->time && frame->turn > best->turn)))
            best = frame;
    return best;
}

static Figure share_of(const Frames *frames, int64_t time, bool is_opening) {
    if (time >= frames->whole) return is_opening ? (Figure){"All"} : (Figure){"all"};
    return figure_share((double)time / (double)frames->whole);
}

void frames_describe(const Frames *frames, const char *what, Buffer *out) {
    const Timeline *timeline = frames->walk.timeline;
    const Frame *inner = innermost_with_most(frames, FRAME_OF_WORK),
                *outer = innermost_with_most(frames, FRAME_OF_USER), *next = largest_of_the_rest(frames);
    if (!outer) outer = innermost_with_most(frames, FRAME_OF_SCOPE);
    if (!inner && frames->shown < frames->whole / 2)
        buffer_format(out, " The trace shows nothing on the host for %s %s.",
                      share_of(frames, frames->whole - frames->shown, false).text, what);
    if (!inner) inner = next;
    if (!inner) return;
    buffer_format(out, " %s %s is in ", share_of(frames, inner->time, true).text, what);
    frame_write(timeline, inner, out);
    if (outer && outer != inner) {
        buffer_string(out, ", under ");
        frame_write(timeline, outer, out);
    }
    if (next && next != inner && inner->sort > FRAME_OF_WORK) {
        buffer_format(out, ", and %s in ", share_of(frames, next->time, false).text);
        frame_write(timeline, next, out);
    }
    buffer_char(out, '.');
}

void frames_describe_callers(const Frames *frames, Buffer *out) {
    const Frame *caller = innermost_with_most(frames, FRAME_OF_USER);
    if (!caller) caller = innermost_with_most(frames, FRAME_OF_SCOPE);
    if (!caller) return;
    buffer_format(out, " %s of that comes from ", share_of(frames, caller->time, true).text);
    frame_write(frames->walk.timeline, caller, out);
    buffer_char(out, '.');
}
