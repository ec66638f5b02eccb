#include "analysis/instr/race/clashes.h"

enum { ONE_BIT_PER_LEVEL = 0x010101 };

static uint32_t find_pair(Clashes *clashes, const uint32_t sites[2], const uint8_t accesses[2]) {
    uint64_t key = key_pair(sites[0], sites[1]);
    uint32_t index = map_get(&clashes->by_sites, key);
    if (LIKELY(index != NONE)) return index;
    index = (uint32_t)clashes->pairs.count;
    clashes->is_full = index == MOST_PAIRS;
    if (clashes->is_full) return NONE;
    Clash clash = {{sites[0], sites[1]}, {accesses[0], accesses[1]}};
    return ARRAY_ADD(clashes->pairs, clash) && map_put(&clashes->by_sites, key, index) ? index : NONE;
}

static bool is_less(const Witness *a, const Witness *b) {
    if (a->launch != b->launch) return a->launch < b->launch;
    if (a->block != b->block) return a->block < b->block;
    if (a->address != b->address) return a->address < b->address;
    return key_pair(a->threads[0], a->threads[1]) < key_pair(b->threads[0], b->threads[1]);
}

static void add_words(Clash *clash, Level level, int64_t words, const Witness *witness) {
    if (!clash->words[level] || is_less(witness, &clash->witnesses[level])) clash->witnesses[level] = *witness;
    clash->words[level] += words;
}

static Witness least_witness(Party a, Party b, uint32_t address) {
    unsigned first = first_lane(a.lanes), second = first_lane(b.lanes);
    if (a.warp == b.warp && first == second) {
        uint32_t others = ~(1U << first);
        unsigned next_a = a.lanes & others ? first_lane(a.lanes & others) : LANES;
        unsigned next_b = b.lanes & others ? first_lane(b.lanes & others) : LANES;
        if (next_b < LANES && (a.site != b.site || next_b < next_a))
            second = next_b;
        else if (next_a < LANES)
            first = next_a;
    }
    uint32_t one = a.warp * (unsigned)LANES + first, other = b.warp * (unsigned)LANES + second;
    bool swaps = a.site == b.site && other < one;
    return (Witness){.address = address, .threads = {swaps ? other : one, swaps ? one : other}};
}

bool clashes_note(Clashes *clashes, const InstrTrace *trace, Party a, Party b, uint32_t address, Level level,
                  uint16_t doubts) {
    uint64_t sites = key_pair(a.site, b.site);
    uint64_t pc_a = trace->sites.items[a.site].pc, pc_b = trace->sites.items[b.site].pc;
    if (pc_a > pc_b || (pc_a == pc_b && a.site > b.site)) {
        Party later = a;
        a = b;
        b = later;
    }
    uint32_t index = find_pair(clashes, (uint32_t[]){a.site, b.site}, (uint8_t[]){a.access, b.access});
    if (index == NONE) return false;
    Clash *clash = &clashes->pairs.items[index];
    uint32_t word = address / 4, any = (uint32_t)ONE_BIT_PER_LEVEL << word % WORDS_IN_KEY;
    uint32_t own = 1U << (level * WORDS_IN_KEY + word % WORDS_IN_KEY);
    uint64_t key = key_pair(index, word / WORDS_IN_KEY);
    uint32_t seen = map_get(&clashes->counted, key);
    if (seen == NONE) seen = 0;
    clash->doubts |= doubts;
    if (!(seen & own) || address <= clash->witnesses[level].address) {
        Witness witness = least_witness(a, b, address);
        add_words(clash, level, !(seen & own), &witness);
        add_words(clash, LEVEL_ANY, !(seen & any), &witness);
        if (!(seen & own) && !map_put(&clashes->counted, key, seen | own)) return false;
    }
    uint32_t run = word / WORDS_IN_KEY, least = clash->witnesses[level].address / 4;
    uint32_t settled = (seen | own) & (uint32_t)UINT8_MAX << level * WORDS_IN_KEY;
    if (least / WORDS_IN_KEY == run) settled &= ~((uint32_t)ONE_BIT_PER_LEVEL << least % WORDS_IN_KEY);
    clashes->recent[run % RECENT_RUNS] = (RecentRun){sites, run, settled};
    return true;
}

void clash_doubt(Clash *clash, uint16_t doubts) {
    if (!doubts) return;
    clash->doubts |= doubts;
    clash->words[LEVEL_RACE] = clash->words[LEVEL_WARNING] = 0;
    clash->words[LEVEL_UNDECIDED] = clash->words[LEVEL_ANY];
    clash->witnesses[LEVEL_UNDECIDED] = clash->witnesses[LEVEL_ANY];
}

bool clashes_merge(Clashes *into, const Clashes *from) {
    for (size_t i = 0; i < from->pairs.count; i++) {
        const Clash *part = &from->pairs.items[i];
        uint32_t index = find_pair(into, part->sites, part->accesses);
        if (index == NONE) return false;
        into->pairs.items[index].doubts |= part->doubts;
        for (Level level = 0; level < LEVELS; level++)
            if (part->words[level])
                add_words(&into->pairs.items[index], level, part->words[level], &part->witnesses[level]);
    }
    return true;
}

void clashes_free(Clashes *clashes) {
    ARRAY_FREE(clashes->pairs);
    map_free(&clashes->by_sites);
    map_free(&clashes->counted);
}
