#include "analysis/timeline/call_tree.h"

uint32_t call_tree_node(CallTree *tree, NodeKey key) {
    uint32_t node = symbols_id(&tree->index, (Text){(const char *)&key, sizeof key});
    if (node == NONE || node < tree->nodes.count) return node;
    uint32_t depth = key.parent == NONE ? 0 : tree->nodes.items[key.parent].depth + 1;
    return ARRAY_ADD(tree->nodes, (CallNode){.key = key, .depth = depth}) ? node : NONE;
}

static void add_up(CallTree *tree) {
    for (size_t i = tree->nodes.count; i--;) {
        const CallNode *node = &tree->nodes.items[i];
        int64_t *device = node->key.parent == NONE ? &tree->device_time : &tree->nodes.items[node->key.parent].device;
        *device = add_saturating(*device, node->device);
        if (node->key.kind == NODE_HOST) tree->host_time = add_saturating(tree->host_time, node->self);
    }
}

bool call_tree_build(Timeline *timeline, CallTree *tree) {
    ARRAY(uint32_t) node_of = {0};
    bool ok = timeline_nesting(timeline) && ARRAY_EXTEND(node_of, timeline->slices.count) &&
              call_tree_add_host_work(timeline, tree, node_of.items);
    for (size_t i = 0; ok && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        uint32_t index =
            call_tree_node(tree, (NodeKey){activity->launch == NONE ? NONE : node_of.items[activity->launch],
                                           timeline->slices.name.items[activity->slice], .kind = NODE_DEVICE});
        ok = index != NONE;
        if (!ok) break;
        CallNode *node = &tree->nodes.items[index];
        node->calls++;
        node->self = node->total = node->device =
            add_saturating(node->total, slice_duration(timeline, activity->slice));
    }
    ARRAY_FREE(node_of);
    add_up(tree);
    return ok && call_tree_order(tree);
}

// Each node gets its place from its parent's place and the sizes of the subtrees before it, so nothing recurses.
bool call_tree_order(CallTree *tree) {
    size_t count = tree->nodes.count;
    const CallNode *nodes = tree->nodes.items;
    KeyedArray ranked = {0};
    ARRAY(uint32_t) sizes = {0}, next_place = {0};
    bool ok = ARRAY_EXTEND(sizes, count) && ARRAY_EXTEND(next_place, count) && ARRAY_EXTEND(tree->order, count) &&
              ARRAY_EXTEND(ranked, count);
    for (uint32_t i = (uint32_t)count; ok && i--;) {
        sizes.items[i]++;
        if (nodes[i].key.parent != NONE) sizes.items[nodes[i].key.parent] += sizes.items[i];
        ranked.items[i] = (Keyed){-nodes[i].total, i};
    }
    ok = ok && sort_keyed(&ranked);
    for (size_t i = 0; ok && i < count; i++)
        ranked.items[i].key = nodes[ranked.items[i].index].depth;
    ok = ok && sort_keyed(&ranked);
    for (uint32_t i = 0, next_root = 0; ok && i < count; i++) {
        uint32_t node = ranked.items[i].index,
                 *place = nodes[node].key.parent == NONE ? &next_root : &next_place.items[nodes[node].key.parent];
        tree->order.items[*place] = node;
        next_place.items[node] = *place + 1;
        *place += sizes.items[node];
    }
    ARRAY_FREE(ranked);
    ARRAY_FREE(sizes);
    ARRAY_FREE(next_place);
    return ok;
}

void call_tree_free(CallTree *tree) {
    ARRAY_FREE(tree->nodes);
    ARRAY_FREE(tree->order);
    symbols_free(&tree->index);
}
