// Every reader makes its timeline with a builder. A reader that works in parallel gives each piece of its input a
// builder of its own, and joins them as segment.h describes.
//
// Functions give NONE or false if memory is short.
#pragma once

#include "base/map.h"
#include "base/symbols.h"
#include "timeline/parts.h"
#include "timeline/texts.h"
#include "json/value.h"

// The begin or the end of a slice whose two ends are events of their own.
typedef struct SliceMark {
    int64_t time;
    uint64_t record;
    uint64_t correlation; // of an end; it replaces the begin's unless it is NO_ID
    uint32_t track;
    uint32_t slice; // NONE for an end
} SliceMark;

// The same for an async span. Marks match if all from `id` on is equal.
typedef struct SpanMark {
    int64_t time;
    uint64_t record;
    uint32_t label, is_begin;
    uint64_t id;
    uint32_t category, scope; // names
    uint32_t process;         // or NONE
    uint32_t family;          // the reader's own
} SpanMark;

// What a reader has learnt of a track or its process, but can apply only once all is read.
typedef struct TrackNote {
    int64_t number;
    uint32_t track, name;
    uint64_t subject; // the reader's own
} TrackNote;

typedef struct Builder {
    Timeline timeline; // its names are not there until it is finished
    unsigned needs;    // what the reader must keep
    Symbols names, label_keys;
    Map process_index, track_index, pool_index, device_index;
    ARRAY(SliceMark) slice_marks;
    ARRAY(SpanMark) span_marks;
    ARRAY(TrackNote) track_notes;
    Indexes unclosed; // slices that last until the end of the trace
    TextWriter texts;
} Builder;

// Its tables beyond the timeline's.
extern const Part PARTS_OF_BUILDER[];

bool builder_init(Builder *builder, unsigned needs) MUST_CHECK;
void builder_free(Builder *builder);
// For a reader that has added marks, once it has added all.
bool builder_pair_marks(Builder *builder) MUST_CHECK;
// Moves the names into the timeline, where they can be given their traits. None can be added afterwards.
bool builder_seal_names(Builder *builder) MUST_CHECK;
// Comes after that. Looks for the damage that only the whole shows, and derives what every timeline has.
bool builder_finish(Builder *builder) MUST_CHECK;

// These find or add.
uint32_t builder_process(Builder *builder, Text id);
uint32_t builder_track(Builder *builder, Text process_id, Text id);
uint32_t builder_pool(Builder *builder, Pool pool);
uint32_t builder_device(Builder *builder, uint32_t process, int32_t id);
// NONE too if one of its parts is.
uint32_t builder_label(Builder *builder, Label label);
// The same for slices. Only an activity keeps its `device_id`.
uint32_t builder_slice_label(Builder *builder, Label label);
// One for events that are not slices.
uint32_t builder_point_label(Builder *builder, uint32_t name, uint32_t category, uint32_t track);

// Of the copy or fill that was added last.
bool builder_add_size(Builder *builder, uint32_t slice, uint64_t bytes) MUST_CHECK;
// Of the kernel or the call that was added last. `kernel` is a name.
bool builder_add_launch(Builder *builder, uint32_t slice, uint32_t kernel, const uint64_t grid[3]) MUST_CHECK;
// A sample of the memory that a GPU's driver sees in use.
bool builder_add_gpu_use(Builder *builder, int64_t index, int64_t bytes) MUST_CHECK;
// The recorder says that it lost so many.
void builder_note_dropped(Builder *builder, uint64_t count);
// Once all of those are noted, this keeps the loss known in a converted copy.
bool builder_keep_dropped(Builder *builder) MUST_CHECK;
// `code` and `words` become names.
bool builder_note_flaw(Builder *builder, const char *code, const char *words, uint64_t record) MUST_CHECK;
// What is said of the whole trace. Both are JSON.
bool builder_add_member(Builder *builder, Text key, Text value) MUST_CHECK;
// `members` are those of a JSON object, without its braces. Rows must come in order.
bool builder_add_arguments(Builder *builder, TextKind kind, size_t row, Text members) MUST_CHECK;

static inline uint32_t builder_name(Builder *builder, Text text) {
    return symbols_id(&builder->names, text);
}

static inline Text builder_text(const Builder *builder, uint32_t name) {
    return symbols_text(&builder->names, name);
}

static inline uint32_t builder_process_of(const Builder *builder, uint32_t track) {
    return builder->timeline.tracks.items[track].process;
}

// Keeps every end within the range of times, so that differences cannot overflow.
static inline int64_t usable_duration(Damage *damage, int64_t start, int64_t duration, uint64_t record) {
    if (LIKELY(duration >= 0 && duration <= TIME_LIMIT - MAX(start, 0))) return duration;
    damage_note(damage, duration < 0 ? DAMAGE_NEGATIVE_DURATION : DAMAGE_NO_DURATION, AT_EVENT, record);
    return 0;
}

typedef struct Slice {
    int64_t start, duration;
    uint64_t correlation; // or NO_ID
    uint64_t record;
    uint32_t label; // NONE is refused
} Slice;

bool builder_grow_slices(Builder *builder) MUST_CHECK;

// Returns the slice.
ALWAYS_INLINE uint32_t builder_add_slice(Builder *builder, Slice slice) {
    Timeline *timeline = &builder->timeline;
    Slices *slices = &timeline->slices;
    uint32_t at = (uint32_t)slices->label.count;
    if (UNLIKELY(slice.label == NONE || (at == slices->label.capacity && !builder_grow_slices(builder)))) return NONE;
    size_t runs = timeline->record_runs.count;
    uint64_t offset = runs ? slice.record - timeline->record_runs.items[runs - 1].record : UINT64_MAX;
    if (UNLIKELY(offset > UINT16_MAX)) {
        if (!ARRAY_ADD(timeline->record_runs, (RecordRun){slice.record, at})) return NONE;
        offset = 0;
    }
    if (slice.correlation != NO_ID && !ARRAY_ADD(timeline->correlations, (SliceNumber){slice.correlation, at}))
        return NONE;
    slices->start.items[at] = slice.start;
    slices->duration.items[at] = slice.duration;
    slices->label.items[at] = slice.label;
    slices->record_offset.items[at] = (uint16_t)offset;
    slices->start.count = slices->duration.count = slices->label.count = slices->record_offset.count = (size_t)at + 1;
    return at;
}
