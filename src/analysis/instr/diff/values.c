#include "analysis/instr/diff/values.h"

#include "instr/memory_use.h"

// Allocations are aligned to this, so a pointer into one moves by a multiple of it.
enum { ALLOCATION_ALIGNMENT = 256, NEARBY_BYTES = 1 << 16, MOST_HIGH_WORD = 0x1ffff };

typedef enum Origin {
    ORIGIN_UNKNOWN, // may be part of a pointer: a parameter, a wide load, or not seen to be written
    ORIGIN_HIGH,    // the same, and it would be the high word
    ORIGIN_DATA,
    ORIGIN_MOVED, // computed from a pointer that moved
    ORIGIN_CLOCK,
} Origin;

// Linux maps buffers near the top of 47 or 48 bits.
static bool is_high_word(uint32_t word) {
    return (word >= 0x7000 && word <= 0x7fff) || (word >= 0xff00 && word <= 0xffff);
}

static bool words_look_moved(uint32_t a, uint32_t b, Origin origin) {
    if (origin == ORIGIN_HIGH && MAX(a, b) <= MOST_HIGH_WORD) return true;
    return (is_high_word(a) && is_high_word(b)) || (a != b && !((a ^ b) % ALLOCATION_ALIGNMENT));
}

typedef struct Use {
    bool is_read, is_written, is_float, is_data;
} Use;

static Use use_of(const ValueComparison *comparison, unsigned number) {
    const Sass *sass = comparison->sass;
    Use use = {0};
    for (size_t i = 0; comparison->operands && i < comparison->operands->count; i++) {
        const Operand *operand = &comparison->operands->items[i];
        if (!operand_holds(operand, number)) continue;
        use.is_written |= operand->is_written;
        use.is_read |= !operand->is_written;
        use.is_float |= operand->type != NUMBER_OTHER;
        // A pointer is stored whole, unless it is spilled.
        use.is_data |= sass->role == ROLE_ACCESS && !operand->is_written && !operand->is_address &&
                       !operand->is_descriptor && sass->width < sizeof(uint64_t) && sass->space != SPACE_LOCAL;
    }
    return use;
}

static bool is_explained(const Registers *a, const Registers *b, size_t position, uint32_t mask, Origin origin,
                         Use use) {
    if (origin == ORIGIN_CLOCK) return true;
    if (use.is_float || origin == ORIGIN_DATA) return false;
    if (origin == ORIGIN_MOVED) return true;
    if (use.is_data) return false;
    FOR_EACH_LANE (lane, mask)
        if (!words_look_moved(registers_value(a, position, lane), registers_value(b, position, lane), origin))
            return false;
    return true;
}

static uint32_t differing_lanes(const Registers *a, const Registers *b, size_t position) {
    if (position >= a->count) return registers_value(a, position, 0) == registers_value(b, position, 0) ? 0 : ALL_LANES;
    uint32_t lanes = 0;
    if (!memcmp(a->values[position], b->values[position], sizeof(LaneWords))) return 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes |= (uint32_t)(a->values[position][lane] != b->values[position][lane]) << lane;
    return lanes;
}

// Returns whether a moved pointer was among the inputs.
static bool compare_registers(ValueComparison *comparison) {
    static const Operands NO_OPERANDS;
    const Registers *a = execution_detail(comparison->a, comparison->a->registers),
                    *b = execution_detail(comparison->b, comparison->b->registers);
    if (!a || !b || a->count != b->count || a->uniform_count != b->uniform_count) return false;
    RegisterNumbers numbers;
    bool is_numbered = false, reads_moved = false;
    for (size_t position = 0; position < (size_t)a->count + a->uniform_count; position++) {
        uint32_t lanes = differing_lanes(a, b, position) & comparison->a->mask;
        if (!lanes) continue;
        if (!is_numbered) registers_number(a, comparison->operands ? comparison->operands : &NO_OPERANDS, &numbers);
        is_numbered = true;
        unsigned number = numbers.of[position], lane = first_lane(lanes);
        Use use = use_of(comparison, number);
        if (use.is_written && (!use.is_read || comparison->is_late))
            continue; // what it held before is junk; it is compared when read
        Origin origin = number < REGISTER_NUMBERS ? comparison->provenance->origins[number] : ORIGIN_UNKNOWN;
        if (is_explained(a, b, position, comparison->a->mask, origin, use)) {
            comparison->has_excused = true;
            reads_moved |= origin != ORIGIN_CLOCK;
        } else if (!comparison->difference.kind || lane < comparison->difference.lane) {
            comparison->difference =
                (ValueDifference){DIFFERENCE_REGISTER,
                                  {registers_value(a, position, lane), registers_value(b, position, lane)},
                                  lane,
                                  number,
                                  writers_find(&comparison->provenance->writers, number, lane)};
        }
    }
    return reads_moved;
}

// One whose shift most lanes share, if there is one.
static unsigned typical_lane(const Addresses *a, const Addresses *b, uint32_t lanes) {
    unsigned typical = 0, lead = 0;
    FOR_EACH_LANE (lane, lanes) {
        if (!lead) typical = lane;
        lead = b->of[lane] - a->of[lane] == b->of[typical] - a->of[typical] ? lead + 1 : lead - 1;
    }
    return typical;
}

// Lanes that lie close together are in one buffer, and must have moved alike.
static void compare_addresses(ValueComparison *comparison, const Addresses *a, const Addresses *b, Space space) {
    uint32_t lanes = comparison->a->address_lanes & comparison->b->address_lanes;
    if (!memcmp(a->of, b->of, sizeof a->of)) return;
    unsigned typical = typical_lane(a, b, lanes);
    FOR_EACH_LANE (lane, lanes) {
        uint64_t shift = b->of[lane] - a->of[lane];
        bool is_nearby = a->of[lane] - a->of[typical] + NEARBY_BYTES < 2 * (uint64_t)NEARBY_BYTES;
        bool is_explained =
            space == SPACE_SHARED || space == SPACE_LOCAL
                ? !(shift % SHARED_WINDOW)
                : !(shift % ALLOCATION_ALIGNMENT) && (!is_nearby || shift == b->of[typical] - a->of[typical]);
        comparison->has_excused |= is_explained && shift;
        if (is_explained) continue;
        comparison->difference = (ValueDifference){DIFFERENCE_ADDRESS, {a->of[lane], b->of[lane]}, lane};
        return;
    }
}

static bool is_moved_pointer(const Addresses *a, const Addresses *b, unsigned word, unsigned lane, Space space) {
    if (space == SPACE_LOCAL && words_look_moved(a->values[word][lane], b->values[word][lane], ORIGIN_UNKNOWN))
        return true;
    unsigned low = word & ~1U, high = low + 1;
    return high < a->words && is_high_word(a->values[high][lane]) && is_high_word(b->values[high][lane]) &&
           !((a->values[low][lane] ^ b->values[low][lane]) % ALLOCATION_ALIGNMENT);
}

static void compare_memory(ValueComparison *comparison, const Addresses *a, const Addresses *b, Space space) {
    if (a->words != b->words || !memcmp(a->values, b->values, a->words * sizeof(LaneWords))) return;
    FOR_EACH_LANE (lane, comparison->a->address_lanes & comparison->b->address_lanes) {
        for (unsigned word = 0; word < a->words; word++) {
            if (a->values[word][lane] == b->values[word][lane]) continue;
            if (is_moved_pointer(a, b, word, lane, space)) {
                comparison->has_excused = true;
                continue;
            }
            comparison->difference =
                (ValueDifference){DIFFERENCE_MEMORY, {a->values[word][lane], b->values[word][lane]}, lane};
            return;
        }
    }
}

// Of what the instruction writes, to a register or to memory.
static Origin origin_of_result(const ValueComparison *comparison, bool reads_moved) {
    const Operands *operands = comparison->operands;
    const Sass *sass = comparison->sass;
    bool may_point = operands->reads_constant;
    if (operands->varies) return ORIGIN_CLOCK;
    for (const Operand *operand = operands->items; operand < operands->items + operands->count; operand++) {
        Origin origin = comparison->provenance->origins[operand->number];
        if (operand->is_written || is_zero_register(operand->number)) continue;
        if (origin == ORIGIN_CLOCK) return ORIGIN_CLOCK;
        may_point |= origin != ORIGIN_DATA;
    }
    if (sass->role == ROLE_ACCESS)
        return sass->width >= sizeof(uint64_t) || sass->space == SPACE_LOCAL ? ORIGIN_UNKNOWN : ORIGIN_DATA;
    if (operands->reads_floats || !may_point) return ORIGIN_DATA;
    return reads_moved ? ORIGIN_MOVED : operands->takes_carry ? ORIGIN_HIGH : ORIGIN_UNKNOWN;
}

static bool note_result(const ValueComparison *comparison, Origin origin) {
    FOR_EACH_RESULT (result, comparison->operands)
        for (unsigned i = 0; i < result->span; i++) {
            uint8_t *kept = &comparison->provenance->origins[result->number + i];
            Origin own =
                origin == ORIGIN_UNKNOWN && i % 2 && comparison->sass->role != ROLE_ACCESS ? ORIGIN_HIGH : origin;
            // Other lanes may still hold a pointer there.
            bool is_mixed = comparison->a->mask != ALL_LANES && own == ORIGIN_DATA && *kept != ORIGIN_DATA;
            *kept = (uint8_t)(is_mixed ? ORIGIN_UNKNOWN : own);
        }
    return writers_note(&comparison->provenance->writers, comparison->operands, comparison->a->site,
                        comparison->a->mask, (uint8_t[2]){0});
}

bool compare_values(ValueComparison *comparison) {
    bool reads_moved = compare_registers(comparison);
    Origin origin = comparison->operands ? origin_of_result(comparison, reads_moved) : ORIGIN_UNKNOWN;
    for (size_t i = 0; i < MOST_MEMORY_OPERANDS && !comparison->difference.kind && origin != ORIGIN_CLOCK; i++) {
        const Addresses *a = execution_detail(comparison->a, comparison->a->addresses[i]),
                        *b = execution_detail(comparison->b, comparison->b->addresses[i]);
        if (a && b) compare_addresses(comparison, a, b, comparison->a->spaces[i]);
        if (a && b && !comparison->difference.kind) compare_memory(comparison, a, b, comparison->a->spaces[i]);
    }
    return !comparison->operands || note_result(comparison, origin);
}
