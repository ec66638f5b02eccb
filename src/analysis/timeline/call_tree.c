#include "analysis/timeline/call_tree.h"

#include "timeline/backward.h"

uint32_t call_tree_node(CallTree *tree, NodeKey key) {
    uint32_t node = symbols_id(&tree->index, (Text){(const char *)&key, sizeof key});
    if (node == NONE || node < tree->nodes.count) return node;
    uint32_t depth = key.parent == NONE ? 0 : tree->nodes.items[key.parent].depth + 1;
    return ARRAY_ADD(tree->nodes, (CallNode){.key = key, .depth = depth}) ? node : NONE;
}

static bool add_call(CallTree *tree, NodeKey key, int64_t self, int64_t total, uint32_t *index) {
    *index = call_tree_node(tree, key);
    if (*index == NONE) return false;
    CallNode *node = &tree->nodes.items[*index];
    node->calls++;
    node->self = add_saturating(node->self, self);
    node->total = add_saturating(node->total, total);
    if (key.kind == NODE_DEVICE) node->device = node->total;
    return true;
}

// A slice that is no host work, such as the profiler's overhead, is passed over, and its time is its parent's own.
static bool add_host_slices(const Timeline *timeline, const Map *forward_of, CallTree *tree, uint32_t *node_of) {
    const Nesting *nesting = &timeline->nesting;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i], outer = nesting->parent.items[slice],
                 forward = map_get(forward_of, slice);
        NodeKey key = {outer == NONE ? NONE : node_of[outer], timeline->slices.name.items[slice],
                       slice_location(timeline, slice),
                       forward == NONE ? NO_NAME : timeline->slices.name.items[forward], NODE_HOST};
        node_of[slice] = key.parent;
        if (slice_is_host_work(timeline, slice)) {
            if (!add_call(tree, key, nesting->self.items[slice], slice_duration(timeline, slice), &node_of[slice]))
                return false;
        } else if (key.parent != NONE && slice_kind(timeline, slice) != SLICE_ACTIVITY) {
            tree->nodes.items[key.parent].self =
                add_saturating(tree->nodes.items[key.parent].self, nesting->self.items[slice]);
        }
    }
    return true;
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
    Map forward_of = {0};
    bool ok = timeline_nesting(timeline) && ARRAY_EXTEND(node_of, timeline->slices.count) &&
              timeline_link_backward(timeline, &forward_of) &&
              add_host_slices(timeline, &forward_of, tree, node_of.items);
    for (size_t i = 0; ok && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        NodeKey key = {activity->launch == NONE ? NONE : node_of.items[activity->launch],
                       timeline->slices.name.items[activity->slice], .kind = NODE_DEVICE};
        int64_t duration = slice_duration(timeline, activity->slice);
        ok = add_call(tree, key, duration, duration, &node_of.items[activity->slice]);
    }
    ARRAY_FREE(node_of);
    map_free(&forward_of);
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
