// A shortcut for the commonest events: whole slices, and the arrows of launches. Once one has taken the general path,
// all with its layout and name need only their numbers read.
#pragma once

#include "timeline/formats/chrome/worker.h"

typedef enum Usage { USAGE_NONE, USAGE_SLICE, USAGE_LAUNCH_FLOW } Usage;

typedef struct UsualEvent {
    char name_start[32]; // as it is spelt, and then zeros
    uint64_t layout;
    const char *name; // without quotes, for the rest of a long one
    uint32_t name_length, label;
    Usage usage;
} UsualEvent;

enum { USUAL_EVENTS = 2048, USUAL_PLACES = 4096 };

// Begins zeroed. The entries lie close together, so that they can be fetched ahead.
typedef struct UsualEvents {
    size_t count;
    uint16_t places[USUAL_PLACES];    // by hash: an entry
    UsualEvent entries[USUAL_EVENTS]; // the first stays empty
} UsualEvents;

// The last piece that used them may have been another core's.
static inline void usual_events_prefetch(const UsualEvents *usual) {
    const char *end = (const char *)(usual->entries + MIN(usual->count + 1, (size_t)USUAL_EVENTS));
    for (const char *line = (const char *)usual; usual->count && line < end; line += 64)
        __builtin_prefetch(line, 0, 2);
}

static inline void usual_events_forget(UsualEvents *usual) {
    usual->count = 0;
    memset(usual->places, 0, sizeof usual->places);
}

// For a sink's add_events.
const char *chrome_add_events_avx2(void *segment, ChromeWorker *worker, const char *at);
