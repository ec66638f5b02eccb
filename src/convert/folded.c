#include "analysis/timeline/call_tree.h"
#include "base/utf8.h"
#include "convert/writers.h"

// Each line repeats its whole stack, so the output grows with the square of the depth.
enum { DEEPEST_STACK = 10000 };

// A semicolon or a line feed in a name would start another frame or another stack.
static void add_escaped(Buffer *out, Text text) {
    for (Text piece; text_split(&text, ';', &piece);) {
        utf8_append_visible(out, piece);
        if (text.data) buffer_string(out, "\\x3b");
    }
}

static void add_frame(Buffer *out, const Timeline *timeline, const CallNode *node) {
    if (node->depth) buffer_char(out, ';');
    add_escaped(out, node->key.name == NO_NAME ? TEXT("(no name)") : timeline_text(timeline, node->key.name));
    uint32_t detail = node->key.location != NO_NAME ? node->key.location : node->key.forward;
    if (detail == NO_NAME) return;
    buffer_string(out, " (");
    add_escaped(out, timeline_text(timeline, detail));
    buffer_char(out, ')');
}

static bool write_stacks(const Selection *selection, Output *output, ws_error *error) {
    const Timeline *timeline = selection->timeline;
    if (!slice_count(timeline)) return FAIL(error, WS_ERROR_ARGUMENT, "the trace holds no slices, so it has no stacks");
    CallTree tree = {0};
    ARRAY(size_t) lengths = {0}; // of the path down to each depth
    Buffer path = {0};
    bool ok = buffer_seal(&path) && path.data && call_tree_build(selection, &tree);
    for (size_t i = 0; ok && i < tree.nodes.count; i++)
        if (tree.nodes.items[i].depth >= DEEPEST_STACK)
            ok = FAIL(error, WS_ERROR_LIMIT,
                      "calls nest deeper than the limit of %d for folded stacks; `tree` has none", DEEPEST_STACK);
    for (size_t i = 0; ok && i < tree.order.count; i++) {
        const CallNode *node = &tree.nodes.items[tree.order.items[i]];
        ok = ARRAY_EXTEND(lengths, (size_t)node->depth + 2);
        if (!ok) break;
        path.length = lengths.items[node->depth];
        add_frame(&path, timeline, node);
        lengths.items[node->depth + 1] = path.length;
        buffer_char(&path, ' ');
        buffer_int(&path, node->self);
        buffer_char(&path, '\n');
        ok = !path.failed;
        if (ok && node->self && !output_write(output, buffer_view(&path))) break;
    }
    call_tree_free(&tree);
    ARRAY_FREE(lengths);
    buffer_free(&path);
    return ok || fail_memory(error);
}

bool folded_write(ws_trace *trace, Output *output, ws_error *error) {
    const Timeline *timeline = trace_load(trace, NEEDS_FOR_CALL_TREE, error);
    Selection selection = {0};
    bool ok =
        timeline &&
        trace_select(trace, WHOLE_TIMELINE, NEEDS_FOR_CALL_TREE | call_tree_also_needs(timeline), &selection, error) &&
        write_stacks(&selection, output, error);
    selection_free(&selection);
    return ok;
}
