// A Chrome trace as batches of events in file order: any form of the document, repaired, parsed on all cores.
#pragma once

#include "base/symbols.h"
#include "io/chunks.h"
#include "json/value.h"

enum {
    EVENT_HAS_DURATION = 1,
    EVENT_HAS_DEVICE = 2,
    EVENT_BINDS_TO_ENCLOSING = 4, // "bp": "e"
    EVENT_HAS_BOUND_FLOW = 8,     // "bind_id"
    EVENT_GROUPS_OTHERS = 16,     // by its args, a marker or a graph drawn over the real work
    EVENT_HAS_CALL_STACK = 32,
    EVENT_IS_EMPTY = 64, // "{}", with which some writers open the list
    EVENT_HAS_ID = 128,
    EVENT_HAS_SEQUENCE = 256,
    EVENT_IS_BACKWARD = 512,
    EVENT_WAITS_ON_STREAM = 1024,
    EVENT_IS_COLLECTIVE = 2048,
};

// What nearly every event needs is picked out here. The rest is read from `source` when it is wanted.
typedef struct ChromeEvent {
    Value source;
    int64_t time, duration;  // `time` may be NO_TIME
    uint64_t id;             // of a slice its correlation, otherwise its "id"; unused if `text_id` is set
    Symbol *text_id;         // an id that is not a small number
    Symbol *name, *category; // NULL if absent
    Symbol *location;        // the same
    Symbol *inputs;          // the same; see operator_inputs.h
    Symbol *track;           // see chrome_track_ids; its `link` is free for the consumer's use
    uint64_t sequence;
    int32_t device;
    uint32_t external_id;
    char phase; // 0 if it has none
    uint16_t flags;
} ChromeEvent;

// A member of the root object, other than the event list.
typedef struct ChromeMember {
    Value key, value;
} ChromeMember;

typedef struct ChromeBatch {
    ARRAY(ChromeEvent) events;
    ARRAY(ChromeMember) members;
    Arena repaired;
} ChromeBatch;

typedef struct ChromeReader ChromeReader;

bool chrome_has_list_key(Text text);
bool chrome_recognize(Text start);
ChromeReader *chrome_open(Source *source, const ReadOptions *options, Damage *damage, ws_error *error);
// Valid until the next call. NULL at the end, or with `error` set.
const ChromeBatch *chrome_next(ChromeReader *reader, ws_error *error);
// Whether the file has said that it is a trace, by a "traceEvents" key.
bool chrome_is_declared(const ChromeReader *reader);
void chrome_close(ChromeReader *reader);
void chrome_track_ids(const Symbol *track, Text *pid, Text *tid);
// An id that is a small number, quoted or not. Other ids are text.
bool chrome_numeric_id(Value id, uint64_t *number);
