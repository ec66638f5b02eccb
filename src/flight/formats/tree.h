// Either form of a dump as the objects of a pickle, so that one reader serves both.
#pragma once

#include "base/buffer.h"
#include "timeline/formats/pickle.h"

// Begins zeroed.
typedef struct Tree {
    Objects objects;
    size_t budget; // shared objects can make a small pickle describe an endless one
} Tree;

// `bytes` must be sealed.
bool tree_read(Tree *tree, Text bytes, ws_error *error) MUST_CHECK;
void tree_free(Tree *tree);

// These take any object, as those of a pickle do.
// Once the budget is spent there are no parts, and texts are empty.
Parts tree_parts(Tree *tree, uint32_t object);
size_t tree_items(Tree *tree, uint32_t list, const uint32_t **items);
Text tree_text(Tree *tree, uint32_t object);
// JSON gives some numbers as text.
int64_t tree_integer(const Tree *tree, uint32_t object, int64_t fallback);
// Looks up several keys in one pass. `values` gets None for those that are not there.
void tree_members(Tree *tree, uint32_t dict, const Text *keys, size_t count, uint32_t *values);
