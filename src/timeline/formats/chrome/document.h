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
} ChromeSink;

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
