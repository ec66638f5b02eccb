// Finds the known word that a mistyped one was most likely meant to be.
#pragma once

#include "base/text.h"

typedef struct Suggestion {
    Text typed;
    const char *best; // NULL if none is close
    size_t distance;
} Suggestion;

// Offers `name` if `spelling` is closer than all before it.
void suggestion_consider(Suggestion *suggestion, Text spelling, const char *name);
