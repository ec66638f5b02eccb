#include "analysis/instr/values/bad.h"

static const struct {
    const char *name;
    uint32_t exponent, fraction; // in a word, or in its low half
} TYPES[] = {[NUMBER_F32] = {"f32", 0x7f800000, 0x7fffff},     [NUMBER_F64] = {"f64", 0x7ff00000, 0xfffff},
             [NUMBER_F64_HIGH] = {"f64", 0x7ff00000, 0xfffff}, [NUMBER_F16] = {"f16", 0x7c00, 0x3ff},
             [NUMBER_BF16] = {"bf16", 0x7f80, 0x7f},           [NUMBER_NARROW] = {"f8"}};

const char *number_type_name(NumberType type) {
    return TYPES[type].name;
}

static bool may_hold_bad(const Registers *registers, size_t position, uint32_t exponent) {
    if (position >= registers->count) return true;
    uint32_t any = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        any |= (registers->values[position][lane] & exponent) == exponent;
    return any;
}

BadLanes bad_lanes(const Registers *registers, uint32_t position, uint32_t low, NumberType type, unsigned halves,
                   uint32_t mask) {
    BadLanes bad = {0};
    if (type != NUMBER_F16 && type != NUMBER_BF16) halves = LOW_HALF;
    FOR_EACH_LANE (half, halves) {
        uint32_t exponent = TYPES[type].exponent << 16 * half, fraction = TYPES[type].fraction << 16 * half;
        if (!may_hold_bad(registers, position, exponent)) continue;
        FOR_EACH_LANE (lane, mask) {
            uint32_t word = registers_value(registers, position, lane);
            if ((word & exponent) != exponent) continue;
            bool is_nan = word & fraction || (low != NONE && registers_value(registers, low, lane));
            bad.of[is_nan] |= 1U << lane;
            bad.negative |= (uint32_t)((word & exponent << 1 & ~exponent) != 0) << lane;
        }
    }
    return bad;
}
