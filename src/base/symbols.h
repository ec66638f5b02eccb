// Interned strings. Each parsing thread has a table of its own, and the thread that consumes batches links those
// symbols to one shared table as it meets them, so shared ids follow file order at any thread count.
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef struct Symbol {
    uint32_t hash, length;
    uint32_t id;   // position in its own table
    uint32_t link; // id in the shared table, or NONE; only the consuming thread touches it
    char text[];   // with a NUL after it
} Symbol;

typedef struct Symbols {
    Arena arena;
    ARRAY(Symbol *) by_id;
    Symbol **buckets;
    size_t bucket_count;
} Symbols;

// NULL if memory is short. A symbol never moves.
Symbol *symbols_intern(Symbols *symbols, Text text);
// NULL if it is not there.
Symbol *symbols_find(const Symbols *symbols, Text text);
void symbols_free(Symbols *symbols);

static inline Text symbol_text(const Symbol *symbol) {
    return (Text){symbol->text, symbol->length};
}

static inline Text symbols_text(const Symbols *symbols, uint32_t id) {
    return symbol_text(symbols->by_id.items[id]);
}

// The id of `text`, or NONE if memory is short.
static inline uint32_t symbols_id(Symbols *symbols, Text text) {
    Symbol *symbol = symbols_intern(symbols, text);
    return symbol ? symbol->id : NONE;
}

// The id in `shared` of another table's symbol, or NONE if memory is short.
static inline uint32_t symbols_link(Symbols *shared, Symbol *local) {
    if (UNLIKELY(local->link == NONE)) local->link = symbols_id(shared, symbol_text(local));
    return local->link;
}
