#include "analysis/instr/race/clashes.h"

#include "analysis/instr/race/span.h"

static Clash *find_pair(Clashes *clashes, const uint32_t sites[2], const uint8_t accesses[2]) {
    uint64_t key = key_pair(MIN(sites[0], sites[1]), MAX(sites[0], sites[1]));
    uint32_t index = map_get(&clashes->by_sites, key);
    if (LIKELY(index != NONE)) return &clashes->pairs.items[index];
    index = (uint32_t)clashes->pairs.count;
    clashes->is_full |= index == MOST_PAIRS;
    if (index == MOST_PAIRS) return NULL;
    Clash clash = {{sites[0], sites[1]}, {accesses[0], accesses[1]}};
    clashes->failed |= !ARRAY_ADD(clashes->pairs, clash) || !map_put(&clashes->by_sites, key, index);
    return clashes->failed ? NULL : &clashes->pairs.items[index];
}

Clash *clashes_find(Clashes *clashes, const InstrTrace *trace, const Party *a, const Party *b) {
    uint32_t index = map_get(&clashes->by_sites, key_pair(MIN(a->site, b->site), MAX(a->site, b->site)));
    if (LIKELY(index != NONE)) return &clashes->pairs.items[index];
    uint64_t pc_a = trace->sites.items[a->site].pc, pc_b = trace->sites.items[b->site].pc;
    bool swaps = pc_a > pc_b || (pc_a == pc_b && a->site > b->site);
    const Party *first = swaps ? b : a, *second = swaps ? a : b;
    return find_pair(clashes, (uint32_t[]){first->site, second->site}, (uint8_t[]){first->access, second->access});
}

static bool is_less(const Witness *a, const Witness *b) {
    if (a->launch != b->launch) return a->launch < b->launch;
    if (a->blocks[0] != b->blocks[0]) return a->blocks[0] < b->blocks[0];
    if (a->blocks[1] != b->blocks[1]) return a->blocks[1] < b->blocks[1];
    if (a->address != b->address) return a->address < b->address;
    return key_pair(a->threads[0], a->threads[1]) < key_pair(b->threads[0], b->threads[1]);
}

static void add_words(Clash *clash, Level level, int64_t words, const Witness *witness) {
    if (!clash->words[level] || is_less(witness, &clash->witnesses[level])) clash->witnesses[level] = *witness;
    clash->words[level] += words;
}

static Witness least_witness(Party a, Party b, uint64_t address) {
    unsigned first = first_lane(a.lanes), second = first_lane(b.lanes);
    if (a.warp == b.warp && first == second) {
        uint32_t others = ~(1U << first);
        unsigned next_a = a.lanes & others ? first_lane(a.lanes & others) : LANES;
        unsigned next_b = b.lanes & others ? first_lane(b.lanes & others) : LANES;
        if (next_b < LANES && (a.site != b.site || next_b <= next_a))
            second = next_b;
        else if (next_a < LANES)
            first = next_a;
    }
    uint16_t one = (uint16_t)(a.warp * LANES + first), other = (uint16_t)(b.warp * LANES + second);
    if (a.site == b.site && (b.block != a.block ? b.block < a.block : other < one))
        return (Witness){{b.block, a.block}, address, .threads = {other, one}};
    return (Witness){{a.block, b.block}, address, .threads = {one, other}};
}

static CountedWords *counted_words(Clashes *clashes, Clash *clash, uint64_t line) {
    enum { LINE_BITS = 44 }; // no GPU has wider addresses
    if (!clash->recent_words || clash->recent_line != line) {
        uint64_t key = (uint64_t)(clash - clashes->pairs.items) << LINE_BITS ^ line;
        uint32_t index = map_get(&clashes->by_line, key);
        if (index == NONE) {
            index = (uint32_t)clashes->counted.count;
            clashes->failed |= !ARRAY_EXTEND(clashes->counted, index + 1U) || !map_put(&clashes->by_line, key, index);
            if (clashes->failed) return NULL;
        }
        clash->recent_line = line;
        clash->recent_words = index + 1;
    }
    return &clashes->counted.items[clash->recent_words - 1];
}

void clashes_note(Clashes *clashes, Clash *clash, Party a, Party b, uint64_t address, uint32_t words, Level level) {
    CountedWords *counted = counted_words(clashes, clash, address / LINE_BYTES);
    if (!counted) return;
    Witness witness = a.site == clash->sites[0] ? least_witness(a, b, address) : least_witness(b, a, address);
    add_words(clash, level, lane_count(words & ~counted->of[level]), &witness);
    add_words(clash, LEVEL_ANY, lane_count(words & ~counted->of[LEVEL_ANY]), &witness);
    counted->of[level] |= words;
    counted->of[LEVEL_ANY] |= words;
}

void clash_doubt(Clash *clash, Doubts doubts) {
    if (!doubts) return;
    clash->doubts |= doubts;
    clash->words[LEVEL_RACE] = clash->words[LEVEL_WARNING] = 0;
    clash->words[LEVEL_UNDECIDED] = clash->words[LEVEL_ANY];
    clash->witnesses[LEVEL_UNDECIDED] = clash->witnesses[LEVEL_ANY];
}

bool clashes_merge(Clashes *into, const Clashes *from) {
    into->is_full |= from->is_full;
    for (size_t i = 0; i < from->pairs.count; i++) {
        const Clash *part = &from->pairs.items[i];
        Clash *sum = part->words[LEVEL_ANY] ? find_pair(into, part->sites, part->accesses) : NULL;
        if (!sum) continue;
        sum->doubts |= part->doubts;
        sum->has_other_values |= part->has_other_values;
        for (Level level = 0; level < LEVELS; level++)
            if (part->words[level]) add_words(sum, level, part->words[level], &part->witnesses[level]);
    }
    return !into->failed && !from->failed;
}

void clashes_free(Clashes *clashes) {
    ARRAY_FREE(clashes->pairs);
    ARRAY_FREE(clashes->counted);
    map_free(&clashes->by_sites);
    map_free(&clashes->by_line);
}
