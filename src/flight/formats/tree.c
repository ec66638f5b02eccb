#include "flight/formats/tree.h"

#include "json/scan.h"

// Nothing that is read lies deeper. A pickle writes a repeated text or frame in two bytes, which the budget allows for.
enum { DEEPEST = 6, STEPS_FOR_BYTE = 64, BYTES_IN_STEP = 16 };

typedef struct Converter {
    Tree *tree;
    Buffer scratch;
} Converter;

// NONE if memory is short.
static uint32_t convert(Converter *converter, Value value, size_t depth) { // NOLINT(misc-no-recursion): see DEEPEST
    Pickle *pickle = &converter->tree->pickle;
    Object object = {.type = OBJECT_OTHER};
    if (value.kind == VALUE_NULL || depth > DEEPEST) return 0;
    if (value_is_string(value)) {
        object = (Object){OBJECT_TEXT, .text = value_text(value, &converter->scratch)};
        if (value.kind == VALUE_ESCAPED) object.text = arena_copy(&converter->tree->unescaped, object.text);
        if (!object.text.data || converter->scratch.failed) return NONE;
    } else if (value.kind == VALUE_BOOLEAN) {
        object = (Object){OBJECT_INTEGER, .integer = value_is_true(value)};
    } else if (value_to_int(value, &object.integer)) {
        object.type = OBJECT_INTEGER;
    } else if (!value_is_number(value)) {
        object = (Object){value_is_list(value) ? OBJECT_LIST : OBJECT_DICT, .parts = {0}};
    }
    uint32_t index = (uint32_t)pickle->objects.count;
    if (index == NONE || !ARRAY_ADD(pickle->objects, object)) return NONE;
    Value item;
    for (Cursor cursor = value_is_list(value) ? cursor_of_list(value) : cursor_of_object(value);
         cursor_item(&cursor, &item);) {
        uint32_t part = convert(converter, item, depth + 1);
        if (part == NONE || !ARRAY_ADD(pickle->objects.items[index].parts, part)) return NONE;
    }
    return index;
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
    Converter converter = {tree};
    bool ok = ARRAY_EXTEND(tree->pickle.objects, 1) && (tree->pickle.root = convert(&converter, value, 0)) != NONE;
    buffer_free(&converter.scratch);
    return ok || fail_memory(error);
}

bool tree_read(Tree *tree, Text bytes, ws_error *error) {
    tree->budget = (bytes.length + 1) * STEPS_FOR_BYTE;
    return text_starts(bytes, "\x80") ? pickle_read(&tree->pickle, bytes, error) : read_json(tree, bytes, error);
}

void tree_free(Tree *tree) {
    pickle_free(&tree->pickle);
    arena_free(&tree->unescaped);
}

static bool spend(Tree *tree, size_t steps) {
    tree->budget -= MIN(tree->budget, steps);
    return tree->budget;
}

size_t tree_parts(Tree *tree, uint32_t object, const uint32_t **parts) {
    const Object *found = &tree->pickle.objects.items[object];
    bool has_parts = found->type >= OBJECT_LIST && spend(tree, found->parts.count);
    *parts = has_parts ? found->parts.items : NULL;
    return has_parts ? found->parts.count : 0;
}

Text tree_text(Tree *tree, uint32_t object) {
    const Object *found = &tree->pickle.objects.items[object];
    return found->type == OBJECT_TEXT && spend(tree, found->text.length / BYTES_IN_STEP) ? found->text : TEXT("");
}

int64_t tree_integer(const Tree *tree, uint32_t object, int64_t fallback) {
    const Object *found = &tree->pickle.objects.items[object];
    int64_t number;
    if (found->type == OBJECT_TEXT && text_to_int(found->text, &number)) return number;
    return found->type == OBJECT_INTEGER ? found->integer : fallback;
}

void tree_members(Tree *tree, uint32_t dict, const Text *keys, size_t count, uint32_t *values) {
    memset(values, 0, count * sizeof *values);
    const uint32_t *parts;
    size_t part_count = tree->pickle.objects.items[dict].type == OBJECT_DICT ? tree_parts(tree, dict, &parts) : 0;
    for (size_t at = 0; at + 1 < part_count; at += 2) {
        Text key = tree_text(tree, parts[at]);
        for (size_t i = 0; i < count; i++)
            if (text_equal(key, keys[i])) values[i] = parts[at + 1];
    }
}
