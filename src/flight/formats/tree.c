#include "flight/formats/tree.h"

#include "json/scan.h"

// Nothing that is read lies deeper. A pickle writes a repeated text or frame in two bytes, which the budget allows for.
enum { DEEPEST = 6, STEPS_FOR_BYTE = 64, BYTES_IN_STEP = 16 };

typedef struct Converter {
    Objects *objects;
    Buffer scratch;
    Indexes parts; // of the containers that are open
} Converter;

// NONE if memory is short.
static uint32_t convert(Converter *converter, Value value, size_t depth) { // NOLINT(misc-no-recursion): see DEEPEST
    Objects *objects = converter->objects;
    int64_t integer;
    if (value.kind == VALUE_NULL || depth > DEEPEST) return 0;
    if (value_is_string(value)) {
        Text text = value_text(value, &converter->scratch);
        return converter->scratch.failed ? NONE : objects_add_text(objects, text);
    }
    if (value.kind == VALUE_BOOLEAN) return objects_add_integer(objects, value_is_true(value));
    if (value_to_int(value, &integer)) return objects_add_integer(objects, integer);
    if (value_is_number(value)) return objects_add(objects, OBJECT_OTHER);
    size_t first = converter->parts.count;
    Value item;
    for (Cursor cursor = value_is_list(value) ? cursor_of_list(value) : cursor_of_object(value);
         cursor_item(&cursor, &item);) {
        uint32_t part = convert(converter, item, depth + 1);
        if (part == NONE || !ARRAY_ADD(converter->parts, part)) return NONE;
    }
    uint32_t container = objects_add(objects, value_is_list(value) ? OBJECT_LIST : OBJECT_DICT);
    size_t count = converter->parts.count - first;
    converter->parts.count = first;
    return container != NONE && (!count || objects_fill(objects, container, converter->parts.items + first, count))
               ? container
               : NONE;
}

static bool read_json(Tree *tree, Text text, ws_error *error) {
    if (text.length > UINT32_MAX) return FAIL(error, WS_ERROR_LIMIT, "a dump in JSON must be under 4 GiB");
    Scanner scanner = scanner_make(false, false);
    scanner.end = text_end(text);
    Value value;
    const char *after = scan_value(&scanner, scan_space(&scanner, text.data), &value);
    if (after && scan_space(&scanner, after) != scanner.end) after = scan_fail(&scanner, FAULT_TRAILING_TEXT, after);
    if (!after)
        return FAIL(error, WS_ERROR_FORMAT, "byte %zu: %s", (size_t)(MIN(scanner.fault_at, scanner.end) - text.data),
                    scan_ran_out(&scanner) ? "the dump is cut short" : fault_words(scanner.fault));
    Converter converter = {&tree->objects};
    tree->objects.root = convert(&converter, value, 0);
    buffer_free(&converter.scratch);
    ARRAY_FREE(converter.parts);
    return tree->objects.root != NONE || fail_memory(error);
}

bool tree_read(Tree *tree, Text bytes, ws_error *error) {
    tree->budget = (bytes.length + 1) * STEPS_FOR_BYTE;
    return text_starts(bytes, "\x80") ? pickle_read(&tree->objects, bytes, error) : read_json(tree, bytes, error);
}

void tree_free(Tree *tree) {
    objects_free(&tree->objects);
}

static bool spend(Tree *tree, size_t steps) {
    tree->budget -= MIN(tree->budget, steps);
    return tree->budget;
}

Parts tree_parts(Tree *tree, uint32_t object) {
    Parts parts = object_parts(&tree->objects, object);
    return spend(tree, parts.keys ? 2 * parts.count : parts.count) ? parts : (Parts){0};
}

size_t tree_items(Tree *tree, uint32_t list, const uint32_t **items) {
    Parts parts = tree_parts(tree, list);
    *items = parts.values;
    return parts.keys ? 0 : parts.count;
}

Text tree_text(Tree *tree, uint32_t object) {
    Text text = object_text(&tree->objects, object);
    return spend(tree, text.length / BYTES_IN_STEP) ? text : TEXT("");
}

int64_t tree_integer(const Tree *tree, uint32_t object, int64_t fallback) {
    int64_t number;
    return text_to_int(object_text(&tree->objects, object), &number) ? number
                                                                     : object_integer(&tree->objects, object, fallback);
}

void tree_members(Tree *tree, uint32_t dict, const Text *keys, size_t count, uint32_t *values) {
    memset(values, 0, count * sizeof *values);
    Parts parts = tree_parts(tree, dict);
    for (size_t at = 0; parts.keys && at < parts.count; at++) {
        Text key = tree_text(tree, parts.keys[at]);
        for (size_t i = 0; i < count; i++)
            if (text_equal(key, keys[i])) values[i] = parts.values[at];
    }
}
