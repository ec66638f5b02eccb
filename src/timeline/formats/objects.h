// Plain data as a pickle holds it, kept in less memory than the file takes: texts are interned, small integers need
// no object, and equal runs of parts are stored once.
//
// An object is a number, and 0 is None. Objects can be shared and even form cycles, so read them by a fixed schema.
#pragma once

#include "base/symbols.h"

// A boolean is an integer and a tuple a list. Reals and larger integers are OBJECT_OTHER.
typedef enum ObjectType { OBJECT_NONE, OBJECT_INTEGER, OBJECT_OTHER, OBJECT_TEXT, OBJECT_LIST, OBJECT_DICT } ObjectType;

typedef struct Parts {
    const uint32_t *keys, *values; // a list has no keys
    size_t count;
} Parts;

// Begins zeroed.
typedef struct Objects {
    ARRAY(struct Object) rows;
    Symbols texts;
    Indexes parts;
    ARRAY(struct PartRun) recent_runs;
    uint32_t root;
} Objects;

// These give NONE if memory is short. An integer of up to 2^64 wraps round.
uint32_t objects_add_integer(Objects *objects, int64_t value);
uint32_t objects_add_text(Objects *objects, Text text);
// An empty list or dict, or OBJECT_OTHER.
uint32_t objects_add(Objects *objects, ObjectType type);
// Appends items to a list, or keys and values by turns to a dict.
bool objects_fill(Objects *objects, uint32_t container, const uint32_t *parts, size_t count) MUST_CHECK;
void objects_free(Objects *objects);

// These take any object. What is absent, or of another type, gives None, no parts, the fallback or empty text.
ObjectType object_type(const Objects *objects, uint32_t object);
int64_t object_integer(const Objects *objects, uint32_t object, int64_t fallback);
Text object_text(const Objects *objects, uint32_t object);
Parts object_parts(const Objects *objects, uint32_t object);
// The same number means the same items.
uint64_t list_contents(const Objects *objects, uint32_t list);
size_t list_length(const Objects *objects, uint32_t list);
uint32_t list_item(const Objects *objects, uint32_t list, size_t index);
uint32_t dict_get(const Objects *objects, uint32_t dict, const char *key);

static inline int64_t dict_integer(const Objects *objects, uint32_t dict, const char *key, int64_t fallback) {
    return object_integer(objects, dict_get(objects, dict, key), fallback);
}

static inline Text dict_text(const Objects *objects, uint32_t dict, const char *key) {
    return object_text(objects, dict_get(objects, dict, key));
}
