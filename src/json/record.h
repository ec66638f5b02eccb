// Picks wanted fields out of objects. One writer repeats its keys and spacing, so the scanner learns each layout that
// it meets and then only confirms it (shapes.h). Anything unexpected takes the general path.
#pragma once

#include "json/scan.h"
#include "json/shapes.h"

enum {
    OTHER_SLOT = 63,    // where keys that nobody asked for go
    NESTED_FIELDS = 64, // as a slot: the key holds an object whose members are fields too
};

typedef struct Field {
    const char *key;
    uint8_t slot;       // several keys may share one
    const char *parent; // the key of the enclosing NESTED_FIELDS field, or NULL
    uint8_t wrong_slot; // of NESTED_FIELDS: where its value goes if it is no object; 0: nowhere
    Forking forks;
} Field;

typedef struct Record {
    uint64_t present; // a bit for each slot; the other values are stale
    // Records with the same checksum have the same keys, and the same values in all fields that fork. It is 0 on the
    // general path, and once a fork has been given up.
    uint64_t layout;
    _Alignas(16) Value values[OTHER_SLOT + 1];
} Record;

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
