#include "timeline/formats/objects.h"

#include "base/map.h"

// Below these, an object is its row's index plus 1.
#define FIRST_TEXT (UINT32_C(1) << 30)
#define FIRST_INTEGER (UINT32_C(1) << 31)

enum { RECENT_RUNS = 1 << 16, MOST_PARTS = (1 << 28) - 1 };

typedef struct __attribute__((packed, aligned(4))) Object {
    uint32_t type : 3, count : 28;
    uint32_t has_room : 1; // its runs are its own, and as long as room_for(count)
    union {
        int64_t integer;
        struct {
            uint32_t keys, values; // in `parts`
        };
    };
} Object;

typedef struct PartRun {
    uint32_t first, count;
} PartRun;

static uint32_t add_row(Objects *objects, Object row) {
    return objects->rows.count < FIRST_TEXT - 1 && ARRAY_ADD(objects->rows, row) ? (uint32_t)objects->rows.count : NONE;
}

uint32_t objects_add_integer(Objects *objects, int64_t value) {
    return value >= 0 && value < NONE - FIRST_INTEGER ? FIRST_INTEGER + (uint32_t)value
                                                      : add_row(objects, (Object){OBJECT_INTEGER, .integer = value});
}

uint32_t objects_add_text(Objects *objects, Text text) {
    uint32_t id = symbols_id(&objects->texts, text);
    return id < FIRST_INTEGER - FIRST_TEXT ? FIRST_TEXT + id : NONE;
}

uint32_t objects_add(Objects *objects, ObjectType type) {
    return add_row(objects, (Object){.type = type & 7});
}

static size_t room_for(size_t count) {
    return (size_t)1 << (64 - __builtin_clzll(count));
}

// Where `count` more parts begin, or NONE.
static uint32_t new_run(Objects *objects, size_t count) {
    size_t first = objects->parts.count;
    return first + count < NONE && ARRAY_RESIZE(objects->parts, first + count) ? (uint32_t)first : NONE;
}

static void copy_parts(uint32_t *into, const uint32_t *parts, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++)
        into[i] = parts[i * stride];
}

// The stacks of a history, and the keys of its entries, repeat without end.
static uint32_t shared_run(Objects *objects, const uint32_t *parts, size_t count, size_t stride) {
    uint32_t first = new_run(objects, count);
    if (first == NONE || !ARRAY_EXTEND(objects->recent_runs, RECENT_RUNS)) return NONE;
    uint32_t *run = objects->parts.items + first;
    copy_parts(run, parts, count, stride);
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = map_mix(hash << 32 | run[i]);
    PartRun *recent = &objects->recent_runs.items[hash % RECENT_RUNS];
    if (recent->count == count && !memcmp(objects->parts.items + recent->first, run, count * sizeof *run))
        objects->parts.count = first;
    else
        *recent = (PartRun){first, (uint32_t)count};
    return recent->first;
}

// Where the run that began at `first` begins once it has `count` more parts.
static uint32_t extended_run(Objects *objects, const Object *row, uint32_t first, const uint32_t *parts, size_t count) {
    size_t stride = row->type == OBJECT_DICT ? 2 : 1, held = row->count;
    if (!held) return shared_run(objects, parts, count, stride);
    if (!row->has_room || room_for(held + count) > room_for(held)) {
        uint32_t moved = new_run(objects, room_for(held + count));
        if (moved == NONE) return NONE;
        copy_parts(objects->parts.items + moved, objects->parts.items + first, held, 1);
        first = moved;
    }
    copy_parts(objects->parts.items + first + held, parts, count, stride);
    return first;
}

bool objects_fill(Objects *objects, uint32_t container, const uint32_t *parts, size_t count) {
    Object *row = &objects->rows.items[container - 1];
    bool is_dict = row->type == OBJECT_DICT;
    if (is_dict) count /= 2;
    if (!count) return true;
    if (row->count + count > MOST_PARTS) return false;
    uint32_t keys = is_dict ? extended_run(objects, row, row->keys, parts, count) : 0,
             values = extended_run(objects, row, row->values, parts + is_dict, count);
    if (keys == NONE || values == NONE) return false;
    row->keys = keys;
    row->values = values;
    row->has_room = row->count != 0;
    row->count = (row->count + count) & MOST_PARTS;
    return true;
}

void objects_free(Objects *objects) {
    ARRAY_FREE(objects->rows);
    symbols_free(&objects->texts);
    ARRAY_FREE(objects->parts);
    ARRAY_FREE(objects->recent_runs);
}

ObjectType object_type(const Objects *objects, uint32_t object) {
    return !object                   ? OBJECT_NONE
           : object >= FIRST_INTEGER ? OBJECT_INTEGER
           : object >= FIRST_TEXT    ? OBJECT_TEXT
                                     : (ObjectType)objects->rows.items[object - 1].type;
}

int64_t object_integer(const Objects *objects, uint32_t object, int64_t fallback) {
    if (object >= FIRST_INTEGER) return object - FIRST_INTEGER;
    return object_type(objects, object) == OBJECT_INTEGER ? objects->rows.items[object - 1].integer : fallback;
}

Text object_text(const Objects *objects, uint32_t object) {
    return object_type(objects, object) == OBJECT_TEXT ? symbols_text(&objects->texts, object - FIRST_TEXT) : TEXT("");
}

Parts object_parts(const Objects *objects, uint32_t object) {
    const Object *row = object_type(objects, object) >= OBJECT_LIST ? &objects->rows.items[object - 1] : NULL;
    if (!row || !row->count) return (Parts){0};
    return (Parts){row->type == OBJECT_DICT ? objects->parts.items + row->keys : NULL,
                   objects->parts.items + row->values, row->count};
}

size_t list_length(const Objects *objects, uint32_t list) {
    return object_type(objects, list) == OBJECT_LIST ? objects->rows.items[list - 1].count : 0;
}

uint64_t list_contents(const Objects *objects, uint32_t list) {
    size_t length = list_length(objects, list);
    return length ? key_pair((uint32_t)length, objects->rows.items[list - 1].values) : 0;
}

uint32_t list_item(const Objects *objects, uint32_t list, size_t index) {
    return index < list_length(objects, list) ? objects->parts.items[objects->rows.items[list - 1].values + index] : 0;
}

uint32_t dict_get(const Objects *objects, uint32_t dict, const char *key) {
    Parts parts = object_parts(objects, dict);
    Text wanted = text_of(key);
    for (size_t i = parts.keys ? parts.count : 0; i--;)
        if (text_equal(object_text(objects, parts.keys[i]), wanted)) return parts.values[i];
    return 0;
}
