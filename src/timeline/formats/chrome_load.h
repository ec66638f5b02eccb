// What the parts of the Chrome loader share. Functions give false, or NONE, if memory is short.
#pragma once

#include "timeline/formats/chrome_events.h"
#include "timeline/pairing.h"

// Signs of who wrote the trace, the most telling first.
typedef enum Clue { CLUE_ASCEND, CLUE_MTIA, CLUE_RPD, CLUE_KINETO, CLUE_PROTON, CLUE_CLANG, CLUES } Clue;

// What a category says about its slices.
typedef struct CategoryRule {
    const char *name;
    SliceKind kind;
    WorkClass work;
    bool is_classed_by_name;
    Clue clue; // or CLUES
} CategoryRule;

// What an event's args said about a slice that may turn out to be device work.
typedef struct SliceHint {
    uint32_t slice;
    int32_t device; // or -1
    bool groups_others;
} SliceHint;

typedef struct EndEvent {
    uint64_t correlation;
    uint32_t record;
} EndEvent;

typedef struct Loader {
    Timeline *timeline;
    uint64_t clues;
    ARRAY(const CategoryRule *) rules; // by the category's name; NULL until looked up
    ARRAY(SliceHint) hints;            // by slice
    Map device_names;                  // by process, or NONE for all, and id
    Marks slice_marks,
        async_marks; // a begin's payload is its slice or span; a slice's end indexes `ends`, and a span's is its record
    ARRAY(EndEvent) ends;
    Symbols async_groups;
    Buffer scratch, group_key;
    uint32_t alloc_name, free_name, backward_flows[2], launch_flows; // names that are looked for
    bool has_addressed_allocation, is_piece, reads_details, reads_geometry;
    uint64_t events; // elements that have a phase
    bool keeps_launch_flows;
} Loader;

// An event with its names and track resolved.
typedef struct LinkedEvent {
    const ChromeEvent *parsed;
    uint32_t name, category, track, record;
    uint64_t id; // or NO_ID
} LinkedEvent;

// Ids that are text are told from numbers by their top bit.
static inline uint64_t id_of_name(uint32_t name) {
    return BIT(63) | name;
}

// chrome_details.c: events and members that need more than their common fields.
uint32_t chrome_intern(Loader *loader, Value value);
bool chrome_add_member(Loader *loader, const ChromeMember *member);
bool chrome_add_metadata(Loader *loader, const LinkedEvent *event);
bool chrome_add_instant(Loader *loader, const LinkedEvent *event);
bool chrome_add_counters(Loader *loader, const LinkedEvent *event);
bool chrome_add_bound_flow(Loader *loader, const LinkedEvent *event);
bool chrome_add_async_mark(Loader *loader, const LinkedEvent *event);

// chrome_relations.c: an operator's inputs and number, waits between streams, and collectives.
bool chrome_add_relations(Loader *loader, const LinkedEvent *event, uint32_t slice);
bool chrome_add_geometry(Loader *loader, const LinkedEvent *event, uint32_t slice);

// chrome_memory.c: PyTorch's "[memory]" instants, and events of any phase called "alloc" or "free".
bool chrome_add_allocator_event(Loader *loader, const LinkedEvent *event, bool *is_one);
bool chrome_add_alloc_or_free(Loader *loader, const LinkedEvent *event);
void chrome_finish_allocations(Loader *loader);

// chrome_checks.c: the format's rules, for `lint`.
bool chrome_check_fields(Loader *loader, const ChromeEvent *event, uint32_t record);
bool chrome_check_time_order(Loader *loader);

// chrome_producers.c: what the slices of each producer mean.
const CategoryRule *chrome_look_up_category(Loader *loader, uint32_t category);
bool chrome_apply_producer_rules(Loader *loader);
// For events whose args name no device.
int32_t chrome_device_of_process(const Timeline *timeline, const Process *process, bool is_classed_by_name);

static inline const CategoryRule *chrome_category_rule(Loader *loader, uint32_t category) {
    if (LIKELY(category < loader->rules.count && loader->rules.items[category])) return loader->rules.items[category];
    return chrome_look_up_category(loader, category);
}
