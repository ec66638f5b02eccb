// Python's pickle format, as plain data only. Nothing is imported or called: an opcode that would do so is refused.
//
// Objects refer to one another by index, so they can be shared and even form cycles. Read them by a fixed schema.
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

typedef enum ObjectType { OBJECT_NONE, OBJECT_INTEGER, OBJECT_OTHER, OBJECT_TEXT, OBJECT_LIST, OBJECT_DICT } ObjectType;

// A boolean is an integer and a tuple a list. Reals and larger integers are OBJECT_OTHER.
typedef struct Object {
    ObjectType type;
    union {
        int64_t integer; // one of up to 2^64 wraps round
        Text text;
        ARRAY(uint32_t) parts; // of a dict, keys and values by turns
    };
} Object;

// Begins zeroed. Object 0 is None.
typedef struct Pickle {
    ARRAY(Object) objects;
    uint32_t root;
} Pickle;

// Text objects point into `bytes`.
bool pickle_read(Pickle *pickle, Text bytes, ws_error *error) MUST_CHECK;
void pickle_free(Pickle *pickle);

// These take any object. What is absent, or of another type, gives None, no items, the fallback or empty text.
uint32_t pickle_get(const Pickle *pickle, uint32_t dict, const char *key);
size_t pickle_length(const Pickle *pickle, uint32_t list);
int64_t pickle_integer(const Pickle *pickle, uint32_t dict, const char *key, int64_t fallback);
Text pickle_text(const Pickle *pickle, uint32_t dict, const char *key);

static inline uint32_t pickle_item(const Pickle *pickle, uint32_t list, size_t index) {
    return index < pickle_length(pickle, list) ? pickle->objects.items[list].parts.items[index] : 0;
}
