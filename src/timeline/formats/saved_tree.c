// The call tree that `aggregate` saves. Its nodes become slices laid end to end, with their nesting given.
#include <math.h>

#include "timeline/formats/readers.h"
#include "json/scan.h"

bool saved_tree_recognize(Text start) {
    if (!text_skip(&start, "{")) return false;
    start = text_trim(start);
    bool starts_like_a_node = text_starts(start, "\"children\"") || text_starts(start, "\"identifier\"") ||
                              text_starts(start, "\"function\"") || text_starts(start, "\"self_time\"");
    return starts_like_a_node && text_find(start, "\\u0000");
}

typedef struct TreeReader {
    Timeline *timeline;
    uint32_t track, category;
    int64_t now;
    Buffer scratch, name;
} TreeReader;

// An identifier is a function, a file and a line, with NULs between.
static bool name_node(TreeReader *reader, Value node, uint32_t slice) {
    Timeline *timeline = reader->timeline;
    Text rest = value_text(value_member(node, "identifier"), &reader->scratch), function = TEXT(""), file = TEXT("");
    Buffer *name = &reader->name;
    uint64_t number;
    text_split(&rest, '\0', &function);
    text_split(&rest, '\0', &file);
    name->length = 0;
    buffer_text(name, function);
    if (value_to_uint(value_member(node, "seq"), &number)) {
        buffer_char(name, ':');
        buffer_uint(name, number);
    }
    uint32_t id = timeline->slices.name.items[slice] = symbols_id(&timeline->names, buffer_view(name));
    name->length = 0;
    if (rest.data && !text_is(file, "<cuda>")) buffer_format(name, "%.*s:%.*s", TEXT_ARGS(file), TEXT_ARGS(rest));
    if (text_is(file, "<cuda>")) timeline->slices.kind.items[slice] = SLICE_RANGE;
    timeline->slices.location.items[slice] = symbols_id(&timeline->names, buffer_view(name));
    return id != NONE && timeline->slices.location.items[slice] != NONE && !name->failed && !reader->scratch.failed;
}

// NOLINTNEXTLINE(misc-no-recursion): the scanner's limit on nesting bounds the depth
static bool add_node(TreeReader *reader, Value node, uint32_t parent, ws_error *error) {
    Timeline *timeline = reader->timeline;
    Nesting *nesting = &timeline->nesting;
    double seconds;
    if (!value_is_string(value_member(node, "identifier")) ||
        !value_to_real(value_member(node, "self_time"), &seconds) || seconds < 0 ||
        seconds * 1e9 > (double)(TIME_LIMIT / 2 - reader->now))
        return FAIL(error, WS_ERROR_FORMAT, "not a saved call tree: a node has no usable identifier or self_time");
    int64_t start = reader->now, self = llround(seconds * 1e9);
    if (!timeline_reserve_slices(timeline, 1)) return fail_memory(error);
    uint32_t slice = timeline_add_slice(timeline, (Slice){start, 0, NO_ID, NO_NAME, reader->category, reader->track,
                                                          (uint32_t)timeline->records++, SLICE_PYTHON});
    if (!ARRAY_ADD(timeline->slices.location, NO_NAME) || !name_node(reader, node, slice) ||
        !ARRAY_ADD(nesting->order, slice) || !ARRAY_ADD(nesting->parent, parent) || !ARRAY_ADD(nesting->self, self))
        return fail_memory(error);
    Value key, child;
    for (Cursor children = cursor_of_object(value_member(node, "children")); cursor_member(&children, &key, &child);)
        if (!add_node(reader, child, slice, error)) return false;
    reader->now += self;
    timeline->slices.duration.items[slice] = reader->now - start;
    return true;
}

static bool read_tree(Text text, Timeline *timeline, ws_error *error) {
    Scanner scanner = scanner_make(false, false);
    scanner.end = text_end(text);
    Value root;
    if (text.length >= NONE) return FAIL(error, WS_ERROR_LIMIT, "a saved call tree is larger than the limit of 4 GiB");
    if (!scan_value(&scanner, scan_space(&scanner, text.data), &root))
        return scanner.fault == FAULT_DEPTH
                   ? fail_depth_limit(error)
                   : FAIL(error, WS_ERROR_FORMAT, "byte %td: the saved call tree is cut or garbled",
                          scanner.fault_at - text.data);
    TreeReader reader = {timeline, timeline_track(timeline, TEXT("1"), TEXT("1")),
                         symbols_id(&timeline->names, TEXT("python_function"))};
    timeline->producer = "torchtracer";
    timeline->is_summed = timeline->has_nesting = true;
    bool ok =
        reader.track != NONE && reader.category != NONE ? add_node(&reader, root, NONE, error) : fail_memory(error);
    buffer_free(&reader.scratch);
    buffer_free(&reader.name);
    return ok;
}

bool saved_tree_load(Source *source, Timeline *timeline, ws_error *error) {
    Buffer text = {0};
    bool ok =
        source_read_all(source, &text, &timeline->damage, error) && read_tree(buffer_view(&text), timeline, error);
    buffer_free(&text);
    return ok;
}
