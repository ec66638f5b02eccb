// Picks wanted fields out of objects. One writer repeats its keys and spacing, so the scanner learns each layout that
// it meets and then only confirms it, one comparison for each key. Anything unexpected takes the general path.
#pragma once

#include "json/scan.h"

enum {
    OTHER_SLOT = 63,    // where keys that nobody asked for go
    NESTED_FIELDS = 64, // as a slot: the key holds an object whose members are fields too
};

typedef struct Field {
    const char *key;
    uint8_t slot;       // several keys may share one
    const char *parent; // the key of the enclosing NESTED_FIELDS field, or NULL
    uint8_t wrong_slot; // of NESTED_FIELDS: where its value goes if it is no object; 0: nowhere
} Field;

typedef struct Record {
    uint64_t present; // a bit for each slot; the other values are stale
    Value values[OTHER_SLOT + 1];
} Record;

enum { STEP_TEXT = 32, MOST_STEPS = 1024, STEADY_STREAK = 100 };
typedef enum StepAction { STEP_STEADY_VALUE, STEP_VALUE, STEP_MORE_TEXT, STEP_END } StepAction;

// The text between two values, and what to do after it. Steps form a tree.
typedef struct Step {
    _Alignas(64) char text[STEP_TEXT];
    union {
        struct Step *next;
        uint64_t present; // of a STEP_END
    };
    struct Step *sibling; // to try if the text differs
    uint32_t text_mask;   // a bit for each byte of `text` in use
    uint8_t length, action, slot;
    uint8_t streak; // how often in a row the value has had its last length
    uint32_t last_length;
    ValueKind last_kind;
    // Of a STEP_STEADY_VALUE: each byte of the value, and the one after it, is `lowest` or up to `spread` more.
    uint8_t lowest[STEP_TEXT], spread[STEP_TEXT];
} Step;

typedef struct Shapes {
    Step steps[MOST_STEPS]; // the first is the root
    size_t step_count;
    const Field *fields;
    size_t field_count;
} Shapes;

// `fields` must outlive the result, which is for free(). NULL if memory is short.
Shapes *shapes_new(const Field *fields, size_t field_count);
// Expects the step's next values to look like this one: the same text, but for its digits if it is made of numbers.
void step_make_steady(Step *step, Value value);
const char *scan_new_shape(Scanner *scanner, Shapes *shapes, const char *at, Record *record);

// Scans the object that starts at `at`. Returns the byte after it, or NULL. Of equal keys the last wins.
static inline const char *scan_record(Scanner *scanner, Shapes *shapes, const char *at, Record *record) {
    const char *after = scanner->code->known_shape(scanner, shapes, at, record);
    return LIKELY(after) ? after : scan_new_shape(scanner, shapes, at, record);
}

static inline bool record_has(const Record *record, unsigned slot) {
    return record->present >> slot & 1;
}

ALWAYS_INLINE Value record_get(const Record *record, unsigned slot) {
    return record_has(record, slot) ? record->values[slot] : (Value){0};
}
