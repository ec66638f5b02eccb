#include "compat/aggregate_tree.h"

#include "json/emit.h"

uint32_t saved_tree_child(SavedTree *tree, uint32_t parent, uint32_t identifier) {
    uint32_t node = map_get(&tree->index, key_pair(parent, identifier));
    if (node != NONE) return node;
    node = (uint32_t)tree->nodes.count;
    return ARRAY_ADD(tree->nodes, (SavedNode){parent, identifier, 0, NONE}) &&
                   map_put(&tree->index, key_pair(parent, identifier), node)
               ? node
               : NONE;
}

typedef struct Child {
    uint32_t parent, node;
    Text identifier;
} Child;

static int by_parent_and_identifier(const void *left, const void *right) {
    const Child *a = left, *b = right;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent) : text_compare(a->identifier, b->identifier);
}

static void close_node(const SavedNode *node, const Symbols *names, Buffer *out) {
    buffer_string(out, "},\"function\":");
    emit_string(out, symbols_text(names, node->function));
    buffer_string(out, ",\"identifier\":");
    emit_string(out, symbols_text(names, node->identifier));
    buffer_string(out, ",\"self_time\":");
    emit_real(out, (double)node->self / 1e9);
    buffer_string(out, node->number == NONE ? ",\"seq\":null" : ",\"seq\":");
    if (node->number != NONE) buffer_uint(out, node->number);
    buffer_char(out, '}');
}

// Each node remembers which of its children comes next, so that nothing recurses.
void saved_tree_write(const SavedTree *tree, const Symbols *names, Buffer *out) {
    ARRAY(Child) children = {0};
    ARRAY(size_t) next = {0};
    bool ok = ARRAY_EXTEND(next, tree->nodes.count);
    for (uint32_t node = 1; ok && node < tree->nodes.count; node++)
        ok = ARRAY_ADD(children, (Child){tree->nodes.items[node].parent, node,
                                         symbols_text(names, tree->nodes.items[node].identifier)});
    ARRAY_SORT(children, by_parent_and_identifier);
    for (size_t i = children.count; ok && i--;)
        next.items[children.items[i].parent] = i;
    buffer_string(out, "{\"children\":{");
    for (uint32_t node = 0; ok && node != NONE;) {
        size_t at = next.items[node]++;
        if (at >= children.count || children.items[at].parent != node) {
            close_node(&tree->nodes.items[node], names, out);
            node = tree->nodes.items[node].parent;
            continue;
        }
        if (!text_ends(buffer_view(out), "{")) buffer_char(out, ',');
        emit_string(out, children.items[at].identifier);
        buffer_string(out, ":{\"children\":{");
        node = children.items[at].node;
    }
    out->failed |= !ok;
    ARRAY_FREE(children);
    ARRAY_FREE(next);
}

void saved_tree_free(SavedTree *tree) {
    ARRAY_FREE(tree->nodes);
    map_free(&tree->index);
}
