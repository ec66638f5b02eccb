// Rewrites the events of several traces so that they can stand in one: processes and ids stay apart, and times shift.
#pragma once

#include "timeline/formats/chrome/events.h"

typedef struct MergedProcess {
    uint32_t pid;    // its JSON text, in `Merge.pids`
    bool has_name;   // or keeps its pid
    bool has_origin; // from an earlier merge
    Text labels;
} MergedProcess;

// Begins zeroed.
typedef struct Merge {
    Symbols pids;        // all that are in use
    Buffer stack_frames; // the members of all the inputs' "stackFrames"
    // Of the input in hand.
    size_t input;
    int64_t shift;
    int64_t rank; // negative if it does not say
    Symbols own_pids;
    ARRAY(MergedProcess) processes; // by id in `own_pids`
    Arena labels;
    Buffer devices, scratch;
} Merge;

// Failures to allocate show in `out`.
void merge_begin_input(Merge *merge, size_t input, int64_t shift);
// Appends the event, or nothing if it is one that merge_end_input will write.
void merge_event(Merge *merge, const ChromeEvent *event, Buffer *out);
// Takes what it needs of a member of the root object. True if nothing else need be kept of it.
bool merge_member(Merge *merge, const ChromeMember *member);
// Appends events that label each process with `name`, each with ",\n" before it.
void merge_end_input(Merge *merge, Text name, Buffer *out);
void merge_free(Merge *merge);
