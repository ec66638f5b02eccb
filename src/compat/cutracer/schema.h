// What each kind of entry may hold, as data. The validator and the printed JSON Schemas both come from it.
#pragma once

#include "instr/formats/entries.h"

enum { IS_LIST = 1, IS_OBJECT = 2, IS_STRING = 4, IS_INTEGER = 8, IS_BOOLEAN = 16, IS_NULL = 32, JSON_TYPES = 6 };
extern const char *const JSON_TYPE_NAMES[JSON_TYPES];

typedef struct Pattern {
    const char *expression;
    bool (*matches)(Text text); // PADDING readable bytes follow the text
} Pattern;

typedef struct Rule Rule;

// Lists end with one that has no key.
typedef struct Property {
    const char *key;
    const Rule *rule;
    bool is_required;
} Property;

enum { MOST_PROPERTY_LISTS = 3 };

struct Rule {
    unsigned types; // IS_*; 0: anything
    bool has_minimum, has_maximum;
    int64_t minimum, maximum;
    bool is_non_empty; // of a string
    const Pattern *pattern;
    const char *choices; // JSON texts with | between
    size_t fewest_items;
    bool has_most_items;
    size_t most_items;
    const Rule *items; // of a list; of an object, the members that no property names
    const Property *properties[MOST_PROPERTY_LISTS];
    bool is_closed; // an object has no other members
    // If the member `condition.key` is there and follows `condition.rule`, the object must follow `consequence` too.
    Property condition;
    const Rule *consequence;
};

static inline bool rule_allows_all_digits(const Rule *rule) {
    return rule->types & IS_INTEGER && rule->minimum <= 0 && !rule->has_maximum && !rule->choices;
}

// Walks the property lists of a rule as one. Start with `*list` at 0 and `previous` NULL.
static inline const Property *rule_next_property(const Rule *rule, size_t *list, const Property *previous) {
    const Property *next = previous ? previous + 1 : rule->properties[0];
    while (next && !next->key)
        next = ++*list < MOST_PROPERTY_LISTS ? rule->properties[*list] : NULL;
    return next;
}

typedef struct Schema {
    const char *name;
    Rule rule;
} Schema;

// The first schemas are those of the entry types, in the same order. That of ENTRY_UNKNOWN has no name.
enum { SCHEMA_CUDA_GDB = ENTRY_TYPES, SCHEMA_FROM_TEXT, SCHEMA_DELAY_CONFIG, SCHEMA_COUNT };
extern const Schema SCHEMAS[SCHEMA_COUNT];

// Calls `found` for each fault, in the order and words of Python's jsonschema, until it returns false.
typedef bool SchemaFaultFn(void *context, Text path, Text message);

typedef struct SchemaCheck {
    const ScanCode *code;
    SchemaFaultFn *found; // NULL: stop at the first fault, and say nothing
    void *context;
    bool has_stopped;
    Buffer path, message, scratch;
} SchemaCheck;

bool schema_check(SchemaCheck *check, const Rule *rule, Value value);
// False if memory ran short at some point.
bool schema_check_free(SchemaCheck *check);

// NULL if there is none.
const Schema *schema_find(const char *name);
void schema_print(const Schema *schema, Buffer *out);
