// The timeline model: what happened on which track and when, in integer nanoseconds, with interned names.
// A reader adds to it and then calls timeline_finish. All that is particular to a producer ends in the reader.
#pragma once

#include "base/damage.h"
#include "base/error.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/symbols.h"

// The start of something that the trace does not place in time.
#define NO_TIME INT64_MIN
#define NO_ID UINT64_MAX
// Name 0 of every timeline is the empty text.
enum { NO_NAME };

typedef struct Process {
    uint32_t id, name, labels; // names, since an id may be any text
    uint32_t first_id;         // its id before traces were merged, if they were
    int64_t sort_index;
} Process;

typedef struct Track {
    uint32_t process;
    uint32_t id, name;
    int64_t sort_index;
} Track;

typedef enum SliceKind {
    SLICE_OTHER,
    SLICE_OPERATOR,
    SLICE_RANGE, // marked by the user
    SLICE_STEP,
    SLICE_PYTHON,
    SLICE_API_CALL,
    // The kinds above are host work.
    SLICE_ACTIVITY,
    SLICE_DEVICE_NOTE, // on a device's track, but not work: a wait, or the mirror of a range
    SLICE_PROFILER,    // the profiler's own overhead, or a figure that it derived
} SliceKind;

typedef struct Slice {
    int64_t start, duration; // the duration is not negative
    uint64_t correlation;    // joins an API call to its activities; or NO_ID
    uint32_t name, category, track;
    uint32_t record; // its position in the input
    SliceKind kind;
} Slice;

// A name for each slice, only as far as a reader gives any.
typedef ARRAY(uint32_t) SliceNames;

// Slices are the bulk of a trace, and most passes read two or three of their fields, so they are held in columns.
typedef struct Slices {
    size_t count;
    ARRAY(int64_t) start, duration;
    ARRAY(uint64_t) correlation;
    ARRAY(uint32_t) name, category, track, record;
    ARRAY(uint8_t) kind;
    SliceNames location;   // such as "train.py:12"
    SliceNames other_args; // members of a JSON object, kept so that they can be exported
    // These two are read only on request.
    SliceNames inputs;      // of an operator; see operator_inputs.h
    SliceNames external_id; // not a name: the low bits of the profiler's own number for an operator, or 0
} Slices;

typedef struct Instant {
    int64_t time;
    uint32_t name, category, track;
} Instant;

typedef struct Counter {
    int64_t time;
    double value;
    uint32_t name, series, process, record;
} Counter;

typedef enum FlowRole { FLOW_START, FLOW_STEP, FLOW_END, FLOW_END_AT_NEXT_SLICE } FlowRole;

typedef struct FlowPoint {
    int64_t time;
    uint64_t id;
    uint32_t name, category, track;
    uint8_t role;
    bool leads_backward; // from a forward operator to its backward work
} FlowPoint;

// Like a slice, but it may end on another track and need not nest.
typedef struct AsyncSpan {
    int64_t start, end; // either may be NO_TIME
    uint32_t name, category, track;
    uint32_t record, end_record; // of Chrome events; the second is NONE if it never ends
} AsyncSpan;

// One kind of memory on one device, as one process sees it.
typedef struct Pool {
    uint32_t process, kind; // `kind` is a name, such as "device" or "pinned"
    int32_t device;         // -1: the host
    bool is_window;         // blocks may be older than the trace or outlive it, so that is no fault
} Pool;

typedef enum MemoryAction {
    MEMORY_ALLOC,
    MEMORY_FREE,
    MEMORY_HELD,    // a block that is older than the trace
    MEMORY_RESERVE, // only `reserved` changed
    MEMORY_EXHAUSTED,
} MemoryAction;

typedef enum AddressKind { ADDRESS_NONE, ADDRESS_NUMBER, ADDRESS_NAME } AddressKind;

typedef struct Allocation {
    int64_t time;
    int64_t bytes;                     // or -1
    int64_t total_allocated, reserved; // of the pool after it; or -1
    uint64_t address;
    uint32_t pool, track, record;
    uint32_t stack; // a name: who asked for it, if the trace says
    uint8_t action, address_kind;
} Allocation;

// The least and the most memory that a GPU's driver has seen in use.
typedef struct GpuUse {
    int64_t index, lowest, highest; // bytes
} GpuUse;

// PyTorch numbers a forward operator, and gives its backward work the same number.
typedef struct Sequence {
    uint64_t number;
    uint32_t slice;
    bool is_backward;
} Sequence;

// What a database says of an activity beyond its times, kept so that it can be exported. 0 is not known.
typedef struct ActivityDetail {
    uint32_t slice;
    uint32_t grid[3], block[3], registers;
    uint64_t shared_bytes, bytes;
} ActivityDetail;

// What is launched on `track` after the call with the slice's correlation id waits for what was launched on
// `awaited_track` before the call with `awaited_correlation`.
typedef struct StreamWait {
    uint64_t awaited_correlation;
    uint32_t slice, track, awaited_track;
} StreamWait;

// What a kernel or an operator says of the collective that it carries out.
typedef struct Collective {
    uint32_t slice, name, group;         // the last two are names
    int64_t bytes, group_size, sequence; // or -1
} Collective;

// A slice that the input ends with an event of its own.
typedef struct SliceEnd {
    uint32_t slice, record;
} SliceEnd;

// A breach of the format's rules that did not hinder reading. `code` and `words` are static.
typedef struct Flaw {
    const char *code, *words;
    uint64_t count;
    uint32_t first_record;
} Flaw;

typedef enum WorkClass { WORK_COMPUTE, WORK_COMMUNICATION, WORK_MEMORY, WORK_CLASSES } WorkClass;

// A slice of device work.
typedef struct Activity {
    uint32_t slice, device;
    uint32_t launch; // the slice of the API call, or of the operator where there are no such calls; or NONE
    WorkClass work;
} Activity;

typedef struct Device {
    uint32_t process, name;
    int64_t id;
    bool is_classed_by_name;
    size_t first_activity, activity_count;
} Device;

typedef ARRAY(Device) Devices;
typedef ARRAY(Activity) Activities;

// A jump over a slice and some of its ancestors. Lengths follow skew-binary numbers, so any climb takes few jumps.
typedef struct Leap {
    int64_t latest_end; // of those jumped over
    uint32_t to, length;
} Leap;

// How the slices of each track lie inside one another.
typedef struct Nesting {
    ARRAY(uint32_t) order;  // placed slices, depth first within each track
    ARRAY(uint32_t) parent; // by slice; or NONE
    ARRAY(int64_t) self;    // by slice: the time for which it was the innermost
    ARRAY(Leap) leaps;      // by slice; only if the nesting is very deep
} Nesting;

typedef struct Timeline {
    Symbols names;
    ARRAY(Process) processes;
    ARRAY(Track) tracks;
    Slices slices;
    ARRAY(Instant) instants;
    ARRAY(Counter) counters;
    ARRAY(FlowPoint) flows;
    ARRAY(AsyncSpan) async_spans;
    ARRAY(Pool) pools;
    ARRAY(Allocation) allocations;
    ARRAY(Sequence) sequences;     // by slice
    ARRAY(ActivityDetail) details; // by slice
    ARRAY(StreamWait) waits;       // by slice
    ARRAY(Collective) collectives; // by slice
    ARRAY(SliceEnd) slice_ends;
    ARRAY(uint32_t) unclosed; // slices that last until the end of the trace
    ARRAY(GpuUse) gpu_uses;   // by the job's own device numbers
    ARRAY(Flaw) flaws;
    Devices devices;       // by id, once finished
    Activities activities; // by device and then by start, once finished

    const char *producer;             // or NULL
    int64_t rank, world_size;         // or -1
    int64_t epoch;                    // ns from 1970 to time 0; or NO_TIME
    int64_t start, end;               // of all that is placed, once finished; or NO_TIME
    uint32_t waiting_track;           // a thread that waits while the others work for it; or NONE
    uint64_t records, flows_left_out; // see ReadOptions
    Damage damage;

    bool is_checked; // `flaws` have been looked for
    bool is_summed;  // slices stand for the sums of a saved tree: their starts and their number mean nothing

    Map pool_index, process_index, track_index, device_index;
    Nesting nesting;
    bool has_nesting;
} Timeline;

// All functions that allocate give NONE or false if memory is short.
bool timeline_init(Timeline *timeline) MUST_CHECK;
void timeline_free(Timeline *timeline);
// These find or add.
uint32_t timeline_process(Timeline *timeline, Text id);
uint32_t timeline_track(Timeline *timeline, Text process_id, Text id);
uint32_t timeline_device(Timeline *timeline, uint32_t process, int32_t id);
uint32_t timeline_pool(Timeline *timeline, Pool pool);
bool timeline_note_flaw(Timeline *timeline, const char *code, const char *words, uint32_t record) MUST_CHECK;
// Makes room for `extra` calls of timeline_add_slice.
bool timeline_reserve_slices(Timeline *timeline, size_t extra) MUST_CHECK;
// Orders devices and activities, links activities to their launches, and looks for damage that only the whole shows.
// A kernel whose name holds one of `communication_patterns` (NULL, or ended by NULL) becomes communication.
bool timeline_finish(Timeline *timeline, const char *const *communication_patterns) MUST_CHECK;
// A part of timeline_finish.
bool link_launches_by_flow(Timeline *timeline) MUST_CHECK;
// Indexes of the allocations: blocks older than the trace first, then by time, and ties in file order.
bool timeline_order_allocations(const Timeline *timeline, KeyedArray *order) MUST_CHECK;
// Derived when first asked for. NULL if memory is short.
const Nesting *timeline_nesting(Timeline *timeline);
// The same for only some kinds of slice, with a bit for each, as if the others were not there. It begins zeroed.
bool nesting_build(Nesting *nesting, const Timeline *timeline, uint64_t kinds) MUST_CHECK;
void nesting_free(Nesting *nesting);
// The innermost slice of the track that holds `time`, or that has no length and stands there; or NONE.
uint32_t nesting_slice_at(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time);
// The same, faster for questions that follow one another closely. `place` begins as 0, and is kept between them.
uint32_t nesting_slice_near(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t time,
                            size_t *place);
// Tells in turn which slice, or NONE, is the innermost of the track from `start` to `end`, and for how long.
typedef void StretchVisitor(void *context, uint32_t slice, int64_t length);
void nesting_visit(const Nesting *nesting, const Timeline *timeline, uint32_t track, int64_t start, int64_t end,
                   StretchVisitor *visit, void *context);

static inline uint32_t timeline_add_slice(Timeline *timeline, Slice slice) {
    Slices *slices = &timeline->slices;
    size_t at = slices->count++;
    slices->start.items[at] = slice.start;
    slices->duration.items[at] = slice.duration;
    slices->correlation.items[at] = slice.correlation;
    slices->name.items[at] = slice.name;
    slices->category.items[at] = slice.category;
    slices->track.items[at] = slice.track;
    slices->record.items[at] = slice.record;
    slices->kind.items[at] = (uint8_t)slice.kind;
    return (uint32_t)at;
}

static inline Text timeline_text(const Timeline *timeline, uint32_t name) {
    return symbols_text(&timeline->names, name);
}

static inline Text slice_name(const Timeline *timeline, size_t slice) {
    return timeline_text(timeline, timeline->slices.name.items[slice]);
}

// What follows the last "#" of its name.
static inline bool slice_step_number(const Timeline *timeline, size_t slice, int64_t *number) {
    Text name = slice_name(timeline, slice);
    const char *sign = memrchr(name.data, '#', name.length);
    return sign && text_to_int(text_between(sign + 1, text_end(name)), number);
}

static inline uint32_t slice_names_get(const SliceNames *names, size_t slice) {
    return slice < names->count ? names->items[slice] : NO_NAME;
}

// False if `name` is NONE, or memory is short.
static inline bool slice_names_set(SliceNames *names, size_t slice, uint32_t name) {
    if (name == NONE || !ARRAY_EXTEND(*names, slice + 1)) return false;
    names->items[slice] = name;
    return true;
}

static inline uint32_t slice_location(const Timeline *timeline, size_t slice) {
    return slice_names_get(&timeline->slices.location, slice);
}

static inline int64_t slice_start(const Timeline *timeline, size_t slice) {
    return timeline->slices.start.items[slice];
}

static inline int64_t slice_duration(const Timeline *timeline, size_t slice) {
    return timeline->slices.duration.items[slice];
}

static inline int64_t slice_end(const Timeline *timeline, size_t slice) {
    return slice_start(timeline, slice) + slice_duration(timeline, slice);
}

static inline SliceKind slice_kind(const Timeline *timeline, size_t slice) {
    return (SliceKind)timeline->slices.kind.items[slice];
}

static inline uint32_t slice_process(const Timeline *timeline, size_t slice) {
    return timeline->tracks.items[timeline->slices.track.items[slice]].process;
}

static inline bool slice_is_placed(const Timeline *timeline, size_t slice) {
    return slice_start(timeline, slice) != NO_TIME;
}

static inline bool slice_is_host_work(const Timeline *timeline, size_t slice) {
    return slice_kind(timeline, slice) < SLICE_ACTIVITY;
}
