// Adds the records of one process after another to a timeline, in the PyTorch profiler's categories.
// Running out of memory is remembered in `failed`.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "record/folder.h"
#include "record/reader.h"

#define SPOOL_LATEST_TIME (INT64_C(1) << 61)
// As the end of a window: the time is in none.
enum { NO_WINDOW = -1 };

typedef struct Definition {
    uint32_t name, location;
} Definition;

typedef struct OpenCall {
    int64_t start;
    uint32_t function;
} OpenCall;

typedef struct OpenRange {
    int64_t start;
    uint32_t domain;
    uint32_t length; // of its message
} OpenRange;

typedef struct HostThread {
    uint32_t id;
    int64_t last, window_end;
    ARRAY(OpenCall) calls;
    ARRAY(OpenRange) ranges;
    Buffer messages; // of `ranges`, one after another
} HostThread;

// The start or the end of a span, whichever was read first.
typedef struct HalfSpan {
    struct HalfSpan *next;
    SpoolSpan record;
    uint32_t thread;
    size_t length;
    char text[];
} HalfSpan;

typedef struct Gpu {
    uint8_t uuid[16];
    uint32_t number;
    uint32_t name;
    bool is_used;
} Gpu;

typedef struct SpoolProcess {
    uint32_t pid;
    uint64_t sources; // a bit for each that has started in it
    int64_t last;
    uint64_t correlation_base; // 0 until it is needed; then 1 more than what is added to its ids
    Map definition_index, thread_index, gpu_index, stream_tracks;
    ARRAY(Definition) definitions;
    ARRAY(HostThread) threads;
    ARRAY(HalfSpan *) spans; // a hash table
    size_t span_count;
    ARRAY(SpoolMemory) allocations;
} SpoolProcess;

typedef struct SpoolEvents {
    SpoolSession session;
    SpoolReport *report;
    Builder *builder;
    Buffer arguments; // of the next event, with a comma after each
    Map tracks;       // by pid and tid
    bool failed;
    ARRAY(Gpu) gpus;
    uint32_t cuda_processes, stream_tracks;
    SpoolProcess process;
} SpoolEvents;

typedef struct EventTrack {
    uint32_t pid, tid;
} EventTrack;

// events.c
// When the window that holds `time` closes, or NO_WINDOW.
int64_t events_window_end(const SpoolEvents *events, int64_t time);
void events_count(SpoolEvents *events, SpoolSource source);
// These give NO_NAME or NONE if memory is short.
uint32_t events_name(SpoolEvents *events, Text text);
uint32_t events_track(SpoolEvents *events, EventTrack track);
uint32_t events_point_label(SpoolEvents *events, uint32_t name, const char *category, EventTrack track);
// Counts an event, and gives its record.
uint64_t events_record(SpoolEvents *events);
// Makes `text` an argument of the next event, as a JSON string.
void events_text_argument(SpoolEvents *events, const char *key, Text text);
// Gives the arguments so far to a row.
void events_give_arguments(SpoolEvents *events, TextKind kind, size_t row);

typedef struct EventSlice {
    SpoolSource source;
    const char *category;
    EventTrack track;
    int64_t start, end;
    uint64_t correlation; // or NO_ID
    Label label;          // but for its category and track
} EventSlice;

// Counts it, and gives it the arguments so far. Returns the slice, or NONE.
uint32_t events_add_slice(SpoolEvents *events, EventSlice slice);
void events_add_sequence(SpoolEvents *events, Sequence sequence);
void events_name_process(SpoolEvents *events, EventTrack track, Text name);
void events_name_thread(SpoolEvents *events, EventTrack track, Text name);
void events_define(SpoolEvents *events, const SpoolItem *item);
Definition events_definition(SpoolEvents *events, uint32_t id);

static inline int64_t events_time(const SpoolEvents *events, int64_t time) {
    return time - events->session.started;
}

// host_events.c
// NULL if memory is short.
HostThread *host_thread(SpoolEvents *events, const SpoolChunk *chunk);
// False for a kind that is not the host's.
bool host_add(SpoolEvents *events, HostThread *thread, const SpoolItem *item);
// Ends what is open, at `time` or with its window.
void host_end_thread(SpoolEvents *events, HostThread *thread, int64_t time);
void host_add_range(SpoolEvents *events, uint32_t thread, OpenRange range, Text message, int64_t end, bool is_whole);
// These two add an argument for the next event.
void host_note_domain(SpoolEvents *events, uint32_t domain);
void host_note_unfinished(SpoolEvents *events, bool is_whole);

// span_events.c
void span_add(SpoolEvents *events, uint32_t thread, const SpoolItem *item);
void spans_end(SpoolEvents *events, int64_t time);

// device_events.c
void device_define(SpoolEvents *events, const SpoolItem *item);
// False for a kind that is not CUDA's or NVML's.
bool device_add(SpoolEvents *events, const SpoolItem *item);
void device_end_process(SpoolEvents *events);
// Once all processes are read.
void device_describe_all(SpoolEvents *events);
