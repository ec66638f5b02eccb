// The layouts that records have been seen in, as a tree of steps. A step confirms some text, and may then scan a value.
//
// A plain step covers what lies between two values. Most values are steady, though: the same in every record, but for
// the digits of numbers. So now and then a record is sampled, and each of its runs of steady values becomes a leap: a
// step that does the work of several, and is tried before them. A leap that fails costs only time.
#pragma once

#include "json/value.h"

enum { PART_BYTES = 32, STEP_PARTS = 3, STEP_BYTES = STEP_PARTS * PART_BYTES, HELD_VALUES = 4 };
enum { MOST_STEPS = 4096, MOST_LEAPS = 1024 };

// A field that forks has few values, and what follows it is learnt for each. That multiplies the steps, so forks are
// given up, the last kind first, if those run out or the values prove many or long.
typedef enum Forking { FORKS_NEVER, FORKS_BY_KIND, FORKS_BY_PLACE } Forking;

typedef enum StepAction { STEP_VALUE, STEP_MORE_TEXT, STEP_END } StepAction;

// Each byte must be `lowest`, or up to `spread` more.
typedef struct StepPart {
    char lowest[PART_BYTES], spread[PART_BYTES];
} StepPart;

// A Value, with its place in a step's text for an address.
typedef uint64_t HeldValue __attribute__((vector_size(sizeof(Value))));

typedef struct Step {
    _Alignas(64) StepPart parts[STEP_PARTS];
    HeldValue held[HELD_VALUES];
    uint16_t held_places[HELD_VALUES], place; // where values go: bytes from a record's first
    uint8_t length, action;
    bool is_wide; // it holds a value, or has more than one part
    // Of a plain step: how much the pattern of its value has changed of late, and what that was in the last sample.
    uint8_t doubt;
    uint64_t pattern;
    uint64_t layout; // a checksum of the plain steps up to here
    union {
        struct Step *next;
        uint64_t present; // of a STEP_END
    };
    struct Step *sibling;    // to try if the text differs
    const struct Step *last; // of a leap: the plain step that it ends with
} Step;

typedef struct Shapes {
    long patience; // the steps that may be tried before the next sample
    long interval; // what that starts from
    long novelty;  // by how many the samples that made a new leap outnumber the others
    long rest;     // samples to pass over
    Forking forks; // the last kind that is still in use
    size_t step_count, leap_count;
    const struct Field *fields;
    size_t field_count;
    Step steps[MOST_STEPS]; // the first is the root
    Step leaps[MOST_LEAPS];
} Shapes;

// `fields` must outlive the result, which is for free(). NULL if memory is short.
Shapes *shapes_new(const struct Field *fields, size_t field_count);
