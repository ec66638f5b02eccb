// What host threads were doing during some stretches of their time, added up by frame: a name, and its place in the
// code.
#pragma once

#include "base/map.h"
#include "timeline/timeline.h"

typedef struct HostSpan {
    int64_t start, end;
    uint32_t track;
    int64_t weight; // 0: it counts for its length
} HostSpan;

typedef ARRAY(HostSpan) HostSpans;

// Goes through the host slices that are open in a span. It needs the nesting. Begins with only its timeline set.
typedef struct SpanWalk {
    const Timeline *timeline;
    Indexes open; // at the span's start, innermost first
    size_t next, near;
    HostSpan span;
} SpanWalk;

typedef struct Overlap {
    uint32_t place;
    const Label *label;
    int64_t start, end; // within the span
} Overlap;

// False if memory is short.
bool span_walk_begin(SpanWalk *walk, HostSpan span) MUST_CHECK;
// In order of their starts, so outer slices come before those in them. False at the end.
bool span_walk_next(SpanWalk *walk, Overlap *overlap);

// The thread that does a process's own work, as opposed to its helpers'. NONE if it has neither steps nor host work.
uint32_t main_track_of(const Timeline *timeline, uint32_t process);
// That for every process at once.
bool main_tracks_find(const Timeline *timeline, Indexes *tracks) MUST_CHECK;

typedef enum FrameSort { FRAME_OF_LIBRARY, FRAME_OF_STEP, FRAME_OF_WORK, FRAME_OF_SCOPE, FRAME_OF_USER } FrameSort;

FrameSort frame_sort_of(const Timeline *timeline, const Label *label);

typedef struct Frame {
    uint32_t name, location;
    FrameSort sort;
    int64_t time; // for which one or more were open
    // For frames.c.
    uint64_t span, turn;
    int64_t until;
} Frame;

// Begins with only the timeline of its walk set.
typedef struct Frames {
    SpanWalk walk;
    ARRAY(Frame) all;
    Map index;            // by location and name
    Indexes of_label;     // plus 1
    int64_t whole, shown; // of the spans, and of that in which anything but a step was open
    int64_t python_calls; // that began in them
    uint64_t spans, turns;
} Frames;

// These give false if memory is short.
bool frames_add(Frames *frames, HostSpan span) MUST_CHECK;
// Starts anew with these.
bool frames_count(Frames *frames, const HostSpans *spans) MUST_CHECK;
void frames_clear(Frames *frames);
void frames_free(Frames *frames);

// Of two that both hold most of the time.
static inline bool frame_is_inside(const Frame *frame, const Frame *other) {
    return frame->time != other->time ? frame->time < other->time : frame->turn > other->turn;
}

// Its name, shortened if it is long, and its place.
void frame_write(const Timeline *timeline, const Frame *frame, Buffer *out);
// A sentence, with a space before it, on the user's code that is above most of the time, if any is.
void frames_describe_callers(const Frames *frames, Buffer *out);
// Sentences, each with a space before it, on the code that holds most of the time. `what` is as in "of that".
void frames_describe(const Frames *frames, const char *what, Buffer *out);
