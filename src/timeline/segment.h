// Building one timeline on many threads. A worker builds a piece of the input as a segment: finished rows, whose names
// and labels are the segment's own. The one ordered step, admitting it, maps the dictionaries' new entries and sets
// room aside. Any thread then places its rows, after which the segment is used again and keeps its dictionaries.
#pragma once

#include <pthread.h>

#include "timeline/builder.h"

// The timeline that segments become part of.
typedef struct Assembly {
    Builder *builder;
    pthread_rwlock_t lock; // placing shares it; a table that grows may move, and takes it alone
    bool is_large;         // its input is
} Assembly;

enum { MOST_SEGMENT_PARTS = 64 };

// Begins zeroed.
typedef struct Segment {
    Builder builder;
    enum { SEGMENT_NEW, SEGMENT_BEGUN, SEGMENT_ADMITTED, SEGMENT_PLACED } state;
    Indexes links[FIELD_SLICE]; // by kind of dictionary, and its own id: the id in the whole
    size_t places[MOST_SEGMENT_PARTS];
    uint64_t first_record, first_text;
    uint32_t first_slice;
} Segment;

// Places what the segment holds if that was admitted, and drops it if not. `*is_fresh` tells whether its dictionaries
// were dropped too. False if memory is short.
bool segment_begin(Segment *segment, Assembly *assembly, bool *is_fresh) MUST_CHECK;
// On one thread, in the order of the input.
bool segment_admit(Segment *segment, Assembly *assembly, ws_error *error) MUST_CHECK;
// Places what is still admitted.
void segment_free(Segment *segment, Assembly *assembly);
