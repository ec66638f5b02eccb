// The tree that `aggregate` builds, and its JSON.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/symbols.h"

typedef struct SavedNode {
    uint32_t parent;
    uint32_t identifier, function; // names; the function is name 0 unless the node is numbered
    uint32_t number;               // or NONE
    int64_t self;
} SavedNode;

// Begins zeroed. Node 0 is the root.
typedef struct SavedTree {
    ARRAY(SavedNode) nodes;
    Map index;
} SavedTree;

// Finds or adds. NONE if memory is short.
uint32_t saved_tree_child(SavedTree *tree, uint32_t parent, uint32_t identifier);
void saved_tree_write(const SavedTree *tree, const Symbols *names, Buffer *out);
void saved_tree_free(SavedTree *tree);
