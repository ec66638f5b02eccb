// Either form of a dump as the objects of a pickle, so that one reader serves both.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "timeline/formats/pickle.h"

// Begins zeroed.
typedef struct Tree {
    Pickle pickle;
    Arena unescaped;
    size_t budget; // shared objects can make a small pickle describe an endless one
} Tree;

// Its texts point into `bytes`, which must be sealed.
bool tree_read(Tree *tree, Text bytes, ws_error *error) MUST_CHECK;
void tree_free(Tree *tree);

// These take any object, as those of a pickle do.
// The items of a list, or the keys and values of a dict by turns. Once the budget is spent there are none.
size_t tree_parts(Tree *tree, uint32_t object, const uint32_t **parts);
Text tree_text(Tree *tree, uint32_t object);
// JSON gives some numbers as text.
int64_t tree_integer(const Tree *tree, uint32_t object, int64_t fallback);
// Looks up several keys in one pass. `values` gets None for those that are not there.
void tree_members(Tree *tree, uint32_t dict, const Text *keys, size_t count, uint32_t *values);
