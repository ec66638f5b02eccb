#include "base/symbols.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool rehash(Symbols *symbols) {
    size_t count = symbols->bucket_count ? symbols->bucket_count * 2 : 1024;
    Symbol **buckets = calloc(count, sizeof(Symbol *));
    if (!buckets) return false;
    for (size_t id = 0; id < symbols->by_id.count; id++) {
        size_t at = symbols->by_id.items[id]->hash;
        while (buckets[at & (count - 1)])
            at++;
        buckets[at & (count - 1)] = symbols->by_id.items[id];
    }
    free(symbols->buckets);
    symbols->buckets = buckets;
    symbols->bucket_count = count;
    return true;
}

static NOINLINE Symbol *insert(Symbols *symbols, Symbol **bucket, Text text, uint32_t hash) {
    if (symbols->by_id.count >= NONE || text.length >= NONE) return NULL;
    Symbol *symbol = arena_alloc(&symbols->arena, sizeof *symbol + text.length + 1);
    if (!symbol) return NULL;
    *symbol = (Symbol){hash, (uint32_t)text.length, (uint32_t)symbols->by_id.count, NONE};
    if (text.length) memcpy(symbol->text, text.data, text.length);
    if (!ARRAY_ADD(symbols->by_id, symbol)) return NULL;
    return *bucket = symbol;
}

// Where the symbol is, or would go.
ALWAYS_INLINE Symbol **find_bucket(const Symbols *symbols, Text text, uint32_t hash) {
    for (size_t at = hash;; at++) {
        Symbol **bucket = &symbols->buckets[at & (symbols->bucket_count - 1)];
        if (!*bucket || ((*bucket)->hash == hash && text_equal(symbol_text(*bucket), text))) return bucket;
    }
}

static uint32_t hash_of(Text text) {
    return (uint32_t)XXH3_64bits(text.data, text.length);
}

Symbol *symbols_intern(Symbols *symbols, Text text) {
    if (UNLIKELY(symbols->by_id.count * 2 >= symbols->bucket_count) && !rehash(symbols)) return NULL;
    uint32_t hash = hash_of(text);
    Symbol **bucket = find_bucket(symbols, text, hash);
    return *bucket ? *bucket : insert(symbols, bucket, text, hash);
}

Symbol *symbols_find(const Symbols *symbols, Text text) {
    return symbols->bucket_count ? *find_bucket(symbols, text, hash_of(text)) : NULL;
}

void symbols_free(Symbols *symbols) {
    arena_free(&symbols->arena);
    ARRAY_FREE(symbols->by_id);
    free(symbols->buckets);
    *symbols = (Symbols){0};
}
