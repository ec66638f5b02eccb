// A Chrome trace in pieces, in file order: any form of the document, repaired, parsed on all cores. What is made of
// each event is the sink's business.
#pragma once

#include "io/chunks.h"
#include "timeline/formats/chrome/worker.h"

// A member of the root object, other than the event list.
typedef struct ChromeMember {
    Value key, value;
} ChromeMember;

typedef struct ChromePiece {
    ARRAY(ChromeMember) members;
    Arena repaired;
    max_align_t batch[]; // the sink's: zeroed at first, and then used again
} ChromePiece;

// These run on any thread, also for pieces that are then dropped. They give false if memory is short.
typedef struct ChromeSink {
    void *context;
    size_t batch_size;
    bool (*begin)(void *context, void *batch);
    // The worker's record holds the element's fields.
    bool (*add_event)(void *batch, ChromeWorker *worker, Value element);
    bool (*end)(void *batch); // may be NULL
    void (*release)(void *context, void *batch);
    // May be NULL. Scans and adds plain events from `at` on. Returns where it stopped, or NULL.
    const char *(*add_events)(void *batch, ChromeWorker *worker, const char *at);
} ChromeSink;

// Nearly all events are plain: whole, of a known layout, and followed by a comma. `after` is where its scan ended.
ALWAYS_INLINE bool chrome_is_plain_event(const ChromeWorker *worker, const char *at, const char *after) {
    return after && *after == ',' && !record_has(&worker->record, KEY_EVENT_LIST) && after - at <= LONGEST_RECORD;
}

// The bytes from a comma to the next brace, which seldom change. Begins zeroed.
typedef struct Separator {
    uint64_t bytes, mask;
    size_t length;
} Separator;

ALWAYS_INLINE const char *separator_pass(Separator *separator, const Scanner *scanner, const char *comma) {
    if (UNLIKELY(!separator->mask || (load64(comma) & separator->mask) != separator->bytes)) {
        separator->length = (size_t)(scan_space(scanner, comma + 1) - comma);
        separator->mask = separator->length < 8 ? UINT64_MAX >> (56 - 8 * separator->length) : 0;
        separator->bytes = load64(comma) & separator->mask;
    }
    return comma + separator->length;
}

typedef struct ChromeReader ChromeReader;

bool chrome_has_list_key(Text text);
bool chrome_recognize(Text start);
ChromeReader *chrome_open(Source *source, const ReadOptions *options, ChromeSink sink, Damage *damage, ws_error *error);
// Valid until the next call. NULL at the end, or with `error` set.
ChromePiece *chrome_next(ChromeReader *reader, ws_error *error);
// Whether the file has said that it is a trace, by a "traceEvents" key.
bool chrome_is_declared(const ChromeReader *reader);
void chrome_close(ChromeReader *reader);

static inline bool fail_no_events(ws_error *error) {
    return FAIL(error, WS_ERROR_FORMAT, "not a trace: this JSON list holds no whole trace event");
}
