// Turns the records of one process after another into Chrome events, in the PyTorch profiler's categories.
// Running out of memory is remembered in `out->failed`.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "record/folder.h"
#include "record/reader.h"

#define SPOOL_LATEST_TIME (INT64_C(1) << 61)
// As the end of a window: the time is in none.
enum { NO_WINDOW = -1 };

// Texts are JSON strings.
typedef struct Definition {
    Text name, location;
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
    Text name; // a JSON string
    bool is_used;
} Gpu;

typedef struct SpoolProcess {
    uint32_t pid;
    uint64_t sources; // a bit for each that has started in it
    int64_t last;
    uint64_t correlation_base; // 0 until it is needed; then 1 more than what is added to its ids
    Arena texts;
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
    Buffer *out;
    Buffer scratch;
    bool has_event;
    Arena texts;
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
// Writes an event up to its time, and leaves it open. `name` is a JSON string.
void event_begin(SpoolEvents *events, char phase, const char *category, Text name, EventTrack track, int64_t time);
// A slice, likewise, and counts it.
void event_begin_slice(SpoolEvents *events, SpoolSource source, const char *category, Text name, EventTrack track,
                       int64_t start, int64_t end);
void event_name_track(SpoolEvents *events, const char *what, EventTrack track, Text name);
// Valid until the next call.
Text events_quote(SpoolEvents *events, Text text);
// Kept in `arena`.
Text events_keep_quoted(SpoolEvents *events, Arena *arena, Text text);
void events_define(SpoolEvents *events, const SpoolItem *item);
Definition events_definition(const SpoolEvents *events, uint32_t id);

// host_events.c
// NULL if memory is short.
HostThread *host_thread(SpoolEvents *events, const SpoolChunk *chunk);
// False for a kind that is not the host's.
bool host_add(SpoolEvents *events, HostThread *thread, const SpoolItem *item);
// Ends what is open, at `time` or with its window.
void host_end_thread(SpoolEvents *events, HostThread *thread, int64_t time);
void host_write_range(SpoolEvents *events, uint32_t thread, OpenRange range, Text message, int64_t end, bool is_whole);

// span_events.c
void span_add(SpoolEvents *events, uint32_t thread, const SpoolItem *item);
void spans_end(SpoolEvents *events, int64_t time);

// device_events.c
void device_define(SpoolEvents *events, const SpoolItem *item);
// False for a kind that is not CUDA's or NVML's.
bool device_add(SpoolEvents *events, const SpoolItem *item);
void device_end_process(SpoolEvents *events);
// The value of the root member "deviceProperties".
void device_write_properties(SpoolEvents *events);
