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
// Linux gives no process or thread an id this high.
enum { FIRST_GPU_PID = 10000000, MEMORY_TRACK = 10000000, STEP_TRACK };
// As the source of an event that is not one of its own.
#define UNCOUNTED SPOOL_SOURCES

typedef struct Definition {
    uint32_t name, location;
    uint32_t inputs; // if the name is a sound list of an operator's
} Definition;

typedef struct OpenCall {
    int64_t start;
    uint32_t function;
    bool has_piece; // `start` is that of the next
} OpenCall;

// A range or an operator that is open; or the end of one, if that was read first.
typedef struct Range {
    SpoolOperator record;
    uint32_t thread, end_thread; // among the process's
    int64_t latest_end;          // at which it still nests on its thread
    struct Range *next;          // in the table of spans
    struct Range *outer, *inner; // while it is nested
    size_t calls_below, first_calls_below;
    Indexes outlived; // the slices of calls in which it began
    bool is_nested, is_left_open;
    size_t length;
    char text[];
} Range;

typedef struct HostThread {
    uint32_t id;
    int64_t last, window_end;
    ARRAY(OpenCall) calls;
    ARRAY(Range *) pushed;
    Range *innermost;
} HostThread;

typedef struct ProcessRank {
    uint32_t process;
    SpoolRank given;
} ProcessRank;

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
    Map next_pieces; // of calls, by slice
    Map contexts;    // their devices
    uint32_t first_slice, first_sequence;
    bool has_cache;
    ARRAY(Definition) definitions;
    ARRAY(HostThread) threads;
    ARRAY(Range *) spans; // a hash table
    size_t span_count;
    ARRAY(SpoolMemory) allocations;
    ARRAY(SpoolSync) waits, recordings;
} SpoolProcess;

typedef struct SpoolEvents {
    SpoolSession session;
    SpoolReport *report;
    Builder *builder;
    Buffer arguments; // of the next event, with a comma after each
    Map tracks;       // by pid and tid
    bool failed;
    ARRAY(Gpu) gpus;
    ARRAY(ProcessRank) ranks;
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
uint32_t events_track(SpoolEvents *events, EventTrack ids);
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
void events_name_process(SpoolEvents *events, EventTrack ids, Text name);
void events_name_thread(SpoolEvents *events, EventTrack ids, Text name);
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
uint32_t host_add_frame(SpoolEvents *events, const HostThread *thread, Definition function, int64_t start, int64_t end,
                        bool is_continued);
// Adds the call up to `end`, from where it may go on. Gives the slice, or NONE if it is too short.
uint32_t host_add_piece(SpoolEvents *events, const HostThread *thread, OpenCall *call, int64_t end, bool is_whole);
// These two add an argument for the next event.
void host_note_domain(SpoolEvents *events, uint32_t domain);
void host_note_unfinished(SpoolEvents *events, bool is_whole);

// nesting.c
void nest_begin(HostThread *thread, Range *range);
// Once the innermost call has ended, as this slice or as NONE.
void nest_leave_call(SpoolEvents *events, HostThread *thread, uint32_t slice);
void nest_end(SpoolEvents *events, HostThread *thread, Range *range, int64_t time);
// It is to be an async span.
void nest_set_apart(HostThread *thread, Range *range);
void nest_end_thread(HostThread *thread, int64_t time);
// Once the range is known to be a slice.
void nest_cut_outlived(SpoolEvents *events, const Range *range);

// range_events.c
// NULL if memory is short.
Range *range_new(SpoolEvents *events, const HostThread *thread, const SpoolItem *item);
// Adds and frees one that is no longer nested.
void range_finish(SpoolEvents *events, Range *range, int64_t end, bool has_ended);
void range_push(SpoolEvents *events, HostThread *thread, const SpoolItem *item);
void range_pop(SpoolEvents *events, HostThread *thread, const SpoolRecord *record);
void ranges_end_pushed(SpoolEvents *events, HostThread *thread, int64_t time);

// span_events.c
void span_add(SpoolEvents *events, HostThread *thread, const SpoolItem *item);
void spans_end(SpoolEvents *events, int64_t time);

// device_events.c
void device_define(SpoolEvents *events, const SpoolItem *item);
// False for a kind that is not CUDA's or NVML's.
bool device_add(SpoolEvents *events, const SpoolItem *item);
// These give the recording's number for a GPU, which it then counts as used.
uint32_t device_use(SpoolEvents *events, uint32_t device);
uint32_t device_of_context(SpoolEvents *events, uint32_t context);
uint64_t device_correlation(SpoolEvents *events, uint32_t id);
EventTrack device_new_track(SpoolEvents *events, uint32_t gpu, const char *name);
EventTrack device_stream_track(SpoolEvents *events, uint32_t gpu, uint32_t stream);
// Once all processes are read.
void device_describe_all(SpoolEvents *events);

// memory_events.c
// False for a kind that is not about memory.
bool memory_add(SpoolEvents *events, const HostThread *thread, const SpoolItem *item);
void memory_end_process(SpoolEvents *events);

// wait_events.c
void waits_end_process(SpoolEvents *events);

// step_events.c
// Once its other slices are there.
void steps_end_process(SpoolEvents *events);

// ranks.c
void ranks_note(SpoolEvents *events, const SpoolRank *rank);
// Once all processes are read.
void ranks_conclude(SpoolEvents *events);
