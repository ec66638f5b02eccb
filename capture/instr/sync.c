#include "sync.h"

#include "operands.h"

enum { SYNC_OPERANDS = 3, BARRIER_IDS = 16, MBARRIER_COUNTS = 1 << 20 };

static const Argument ZERO = {ARGUMENT_32, 0};

static bool take_number(Text text, const char *prefix, unsigned base, uint64_t *number) {
    return text_skip(&text, prefix) && text_to_uint(text_take_digits(&text, base), base, number);
}

// RZ, URZ and what is no value count as 0.
static Argument value_of(Text text) {
    uint64_t number, offset;
    const char *index = text_find(text, "][");
    if (index && take_number(text, "c[0x", 16, &number) &&
        take_number(text_between(index, text_end(text)), "][0x", 16, &offset))
        return (Argument){ARGUMENT_CONSTANT, number << 32 | (uint32_t)offset};
    if (take_number(text, "R", 10, &number)) return register_argument((int)number);
    if (take_number(text, "UR", 10, &number)) return (Argument){ARGUMENT_UNIFORM, number};
    if (take_number(text, "0x", 16, &number)) return (Argument){ARGUMENT_32, (uint32_t)number};
    if (take_number(text, "-0x", 16, &number)) return (Argument){ARGUMENT_32, (uint32_t)(0 - number)};
    return ZERO;
}

static Argument result_of(Text text) {
    uint64_t number;
    if (take_number(text, "P", 10, &number)) return (Argument){ARGUMENT_PREDICATE, number};
    return take_number(text, "UP", 10, &number) ? (Argument){ARGUMENT_UNIFORM_PREDICATE, number} : ZERO;
}

// Such as "[R4+UR6+0x8]".
static void plan_address(Text text, SyncSite *site, Argument *words) {
    if (!text_skip(&text, "[")) return;
    for (Text term; text_split(&text, '+', &term);) {
        Argument value = value_of(term);
        if (value.kind == ARGUMENT_32)
            site->displacement += (uint32_t)value.value;
        else
            words[value.kind == ARGUMENT_REGISTER ? SYNC_BASE : SYNC_OFFSET] = value;
    }
}

static void plan_mbarrier(const Sass *sass, const Text *operands, SyncSite *site, Argument *words) {
    plan_address(operands[0], site, words);
    plan_address(operands[1], site, words);
    words[SYNC_OPERAND] = value_of(operands[2]);
    if (sass->role == ROLE_MBARRIER_INIT) {
        site->name = "mbarrier_init";
        site->rule = SYNC_INIT;
    } else if (sass->role == ROLE_MBARRIER_WAIT) {
        site->name = "mbarrier_wait";
        site->rule = SYNC_WAIT;
        words[SYNC_RESULT] = result_of(operands[0]);
    } else if (sass->role == ROLE_MBARRIER_ARRIVE) {
        // .A0T…, .A1T… and .ART… arrive never, once, or as often as the register says. Otherwise that holds bytes.
        site->name = "mbarrier_arrive";
        if (!text_find(sass->mnemonic, ".ART"))
            words[SYNC_OPERAND] = (Argument){ARGUMENT_32, !text_find(sass->mnemonic, ".A0T")};
        if (sass_byte_sign(sass)) {
            site->rule = SYNC_BYTES;
            words[SYNC_RESULT] = value_of(operands[2]);
        }
    }
}

static void plan_barrier(const Sass *sass, const Text *operands, SyncSite *site, Argument *words) {
    words[SYNC_BASE] = value_of(operands[0]);
    words[SYNC_OPERAND] = value_of(operands[1]);
    bool is_packed = words[SYNC_BASE].kind != ARGUMENT_32 && words[SYNC_BASE].kind == words[SYNC_OPERAND].kind &&
                     words[SYNC_BASE].value == words[SYNC_OPERAND].value;
    site->rule = is_packed ? SYNC_PACKED_BARRIER : SYNC_BARRIER;
    if (sass->role == ROLE_BARRIER_ARRIVE) site->name = "bar_arrive";
    if (sass_has_modifier(sass, "SYNC RED")) site->name = "bar_sync";
}

bool sync_plan(const Sass *sass, SyncSite *site, Argument words[SYNC_WORDS]) {
    Text operands[SYNC_OPERANDS] = {TEXT(""), TEXT(""), TEXT("")}, rest = sass->operands, operand;
    for (size_t i = 0; i < SYNC_OPERANDS && text_split(&rest, ',', &operand); i++)
        operands[i] = text_trim(operand);
    *site = (SyncSite){"other"};
    for (size_t i = 0; i < SYNC_WORDS; i++)
        words[i] = ZERO;
    if (sass->role == ROLE_BARRIER || sass->role == ROLE_BARRIER_ARRIVE) {
        plan_barrier(sass, operands, site, words);
    } else if (sass->role == ROLE_WARP_SYNC) {
        site->name = "warp_sync";
        words[SYNC_OPERAND] =
            sass_has_modifier(sass, "ALL") ? (Argument){ARGUMENT_32, UINT32_MAX} : value_of(operands[0]);
    } else if (is_listed(sass_family(sass), "SYNCS ARRIVES UTCBAR") || sass->role == ROLE_POLLED_ARRIVE) {
        plan_mbarrier(sass, operands, site, words);
    } else {
        return sass->role == ROLE_CLUSTER_ARRIVE || sass->role == ROLE_CLUSTER_WAIT;
    }
    return true;
}

static uint32_t operand_of(SyncRule rule, uint32_t word) {
    switch (rule) {
    case SYNC_PACKED_BARRIER: return word >> 16 & 0xfff;
    case SYNC_INIT: return (0 - (word >> 1)) % MBARRIER_COUNTS; // the hardware counts up to 0
    case SYNC_WAIT: return word >> 31;
    default: return word;
    }
}

void sync_decode(const Arrival *arrival, SyncValues *values) {
    const SyncSite *site = &arrival->site->sync;
    *values = (SyncValues){0};
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        if (!(arrival->head.mask >> lane & 1)) continue;
        uint32_t object = arrival_words(arrival, SYNC_BASE)[lane] + arrival_words(arrival, SYNC_OFFSET)[lane];
        bool is_barrier = site->rule == SYNC_BARRIER || site->rule == SYNC_PACKED_BARRIER;
        values->objects[lane] = is_barrier ? object % BARRIER_IDS : object + site->displacement;
        values->operands[lane] = operand_of(site->rule, arrival_words(arrival, SYNC_OPERAND)[lane]);
        uint32_t result = arrival_words(arrival, SYNC_RESULT)[lane];
        values->passed |= (uint32_t)(site->rule == SYNC_WAIT && result) << lane;
        values->bytes += result;
    }
}
