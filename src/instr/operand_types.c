#include "instr/operand_types.h"

#define SINGLE_FAMILIES                                                                                                \
    "FADD FADD2 FADD32I FMUL FMUL2 FMUL32I FFMA FFMA2 FFMA32I FMNMX FMNMX3 FSWZADD RRO UFADD UFMUL UFFMA UFMNMX"
#define DOUBLE_FAMILIES "DADD DMUL DFMA DMNMX DMMA"
#define HALF_FAMILIES "HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HMNMX2"
#define WARP_PRODUCTS "HMMA DMMA IMMA BMMA QMMA OMMA"
#define WARPGROUP_PRODUCTS "HGMMA IGMMA QGMMA BGMMA"

static NumberType named_type(Text modifier) {
    return text_is(modifier, "F32")    ? NUMBER_F32
           : text_is(modifier, "F64")  ? NUMBER_F64
           : text_is(modifier, "F16")  ? NUMBER_F16
           : text_is(modifier, "BF16") ? NUMBER_BF16
                                       : NUMBER_OTHER;
}

// A conversion names the type of its result and then of its source, and leaves out F32.
static NumberType converted_type(const Sass *sass, bool of_result) {
    NumberType types[2] = {NUMBER_F32, NUMBER_F32};
    size_t count = 0;
    for (Text rest = sass->mnemonic, modifier; count < 2 && text_split(&rest, '.', &modifier);)
        if (named_type(modifier)) types[count++] = named_type(modifier);
    return types[!of_result && (count == 2 || text_is(sass_family(sass), "F2F"))];
}

static NumberType half_type(const Sass *sass) {
    return sass_has_modifier(sass, "BF16 BF16_V2 BF16x2 BF16x4 BF16x8") ? NUMBER_BF16 : NUMBER_F16;
}

static unsigned take_count(Text *rest, size_t most_digits) {
    Text start = {rest->data, MIN(rest->length, most_digits)}, digits = text_take_digits(&start, 10);
    uint64_t count = 0;
    *rest = text_from(*rest, digits.length);
    return text_to_uint(digits, 10, &count) ? (unsigned)count : 0;
}

MatrixShape matrix_shape(const Sass *sass) {
    for (Text rest = sass->mnemonic, word; text_split(&rest, '.', &word);) {
        if (!word.length || !is_digit(word.data[0])) continue;
        bool is_spelt_out = text_find(word, "x");
        MatrixShape shape = {take_count(&word, is_spelt_out || word.data[0] == '1' ? 2 : 1)};
        text_skip(&word, "x");
        shape.n = take_count(&word, is_spelt_out ? 3 : 1);
        text_skip(&word, "x");
        shape.k = take_count(&word, 3);
        return shape;
    }
    return (MatrixShape){0};
}

static bool is_product(const Sass *sass) {
    return is_listed(sass_family(sass), WARP_PRODUCTS " " WARPGROUP_PRODUCTS);
}

static NumberType sum_type(const Sass *sass) {
    char letter = sass->mnemonic.data[0];
    if (letter == 'I' || letter == 'B') return NUMBER_OTHER;
    return letter == 'D' ? NUMBER_F64 : sass_has_modifier(sass, "F32") ? NUMBER_F32 : NUMBER_F16;
}

static unsigned registers_for(const Sass *sass, unsigned elements, unsigned bits) {
    unsigned threads = is_listed(sass_family(sass), WARPGROUP_PRODUCTS) ? 4 * LANES : LANES;
    return MIN(MAX(elements * bits / 32 / threads, 1U), 128U);
}

static uint8_t sum_span(const Sass *sass) {
    MatrixShape shape = matrix_shape(sass);
    NumberType type = sum_type(sass);
    if (text_starts(sass->mnemonic, "HMMA.884")) return 2; // each step of Volta's does a part
    return (uint8_t)registers_for(sass, shape.m * shape.n, type == NUMBER_F64 ? 64 : type == NUMBER_F16 ? 16 : 32);
}

// The matrices A, B and C; a warpgroup's A may be a descriptor, which then stands for B too.
static Operand product_operand(const Sass *sass, uint16_t number, size_t position) {
    Operand operand = {number, 1, NUMBER_OTHER, LOW_HALF | HIGH_HALF};
    size_t sum_position = text_starts(sass_operand(sass, 1), "gdesc") ? 1 : 2;
    if (position > sum_position) return operand;
    if (position == sum_position) {
        operand.span = sum_span(sass);
        operand.type = (uint8_t)sum_type(sass);
        return operand;
    }
    char letter = sass->mnemonic.data[0];
    bool is_tf32 = sass_has_modifier(sass, "TF32");
    unsigned bits = letter == 'D' ? 64 : is_tf32 ? 32 : letter == 'H' ? 16 : letter == 'O' ? 4 : letter == 'B' ? 1 : 8;
    MatrixShape shape = matrix_shape(sass);
    unsigned elements = position ? shape.n * shape.k : shape.m * shape.k >> sass_has_modifier(sass, "SP");
    operand.span = (uint8_t)(text_starts(sass->mnemonic, "HMMA.884") ? 2 : registers_for(sass, elements, bits));
    operand.type = (uint8_t)(bits == 64   ? NUMBER_F64
                             : is_tf32    ? NUMBER_F32
                             : bits == 16 ? half_type(sass)
                                          : NUMBER_OTHER);
    return operand;
}

NumberType result_type(const Sass *sass) {
    Text family = sass_family(sass);
    if (is_product(sass)) return sum_type(sass);
    if (is_listed(family, SINGLE_FAMILIES)) return NUMBER_F32;
    if (is_listed(family, DOUBLE_FAMILIES)) return NUMBER_F64;
    if (is_listed(family, HALF_FAMILIES)) return sass_has_modifier(sass, "F32") ? NUMBER_F32 : half_type(sass);
    if (text_is(family, "MUFU") && sass_has_modifier(sass, "RCP64H RSQ64H")) return NUMBER_F64_HIGH;
    if (is_listed(family, "MUFU F2F I2F I2FP FRND")) return converted_type(sass, true);
    if (text_is(family, "CREDUX") && sass_has_modifier(sass, "F32")) return NUMBER_F32;
    // The slow path of a division puts its infinity together from bits.
    if (text_is(family, "LOP3") && text_find(sass->operands, ", 0x7f800000, RZ, 0xfc")) return NUMBER_F32;
    if (text_is(family, "LOP3") && text_find(sass->operands, ", 0x7ff00000, RZ, 0xfc")) return NUMBER_F64_HIGH;
    // The same selects the halves of a double, but their infinity is written as a NaN.
    if (text_is(family, "FSEL") && text_find(sass->operands, "INF")) return NUMBER_F32;
    if (!text_is(family, "F2FP")) return NUMBER_OTHER;
    if (text_find(sass->mnemonic, ".E") && !text_find(sass->mnemonic, "UNPACK")) return NUMBER_NARROW;
    return sass_has_modifier(sass, "TF32") ? NUMBER_F32 : half_type(sass);
}

// Moves and selections copy bits, whatever they stand for.
static NumberType source_type(const Sass *sass, size_t position) {
    Text family = sass_family(sass);
    if (is_listed(family, SINGLE_FAMILIES " FSETP FSET FCHK F2IP UFSETP UFSET")) return NUMBER_F32;
    if (is_listed(family, DOUBLE_FAMILIES " DSETP DSET")) return NUMBER_F64;
    if (is_listed(family, HALF_FAMILIES " HSETP2 HSET2")) return half_type(sass);
    if (text_is(family, "MUFU") && sass_has_modifier(sass, "RCP64H RSQ64H")) return NUMBER_F64_HIGH;
    if (is_listed(family, "MUFU F2F F2I FRND")) return converted_type(sass, false);
    if (text_is(family, "F2FP"))
        return position < 2 && !text_find(sass->mnemonic, "UNPACK") ? NUMBER_F32 : NUMBER_OTHER;
    if (sass->access != ACCESS_ATOMIC && !text_is(family, "CREDUX")) return NUMBER_OTHER;
    if (text_find(sass->mnemonic, "F16")) return half_type(sass);
    return text_find(sass->mnemonic, ".F32") ? NUMBER_F32 : sass_has_modifier(sass, "F64") ? NUMBER_F64 : NUMBER_OTHER;
}

// As in LDTM.16dp256bit.x4.
static uint8_t tensor_memory_span(const Sass *sass) {
    const char *times = text_find(sass->mnemonic, ".x");
    Text rest = times ? text_between(times + 2, text_end(sass->mnemonic)) : TEXT("1");
    unsigned each = text_find(sass->mnemonic, "256bit") ? 4 : text_find(sass->mnemonic, "128bit") ? 2 : 1;
    unsigned span = each * take_count(&rest, 3);
    return (uint8_t)MIN(span, 128U);
}

// The last operand has a bit for each channel. The second result takes two of them, and the first the rest.
static uint8_t texture_span(const Sass *sass, size_t results) {
    Text last = sass_last_operand(sass);
    uint64_t channels = 0xf;
    if (text_skip(&last, "0x")) text_to_uint(last, 16, &channels);
    unsigned count = lane_count(channels & 0xf);
    return count > (results == 2 ? 3U : 1U) ? 2 : 1;
}

uint8_t result_span(const Sass *sass, size_t results) {
    Text family = sass_family(sass);
    if (sass->matrices) return sass->matrices;
    if (is_product(sass)) return sum_span(sass);
    if (is_listed(family, "LDTM STTM")) return tensor_memory_span(sass);
    if (is_listed(family, "TEX TLD TLD4 TXD")) return texture_span(sass, results);
    if (is_listed(family, "CS2R CS2UR")) return sass_has_modifier(sass, "32") ? 1 : 2;
    if (is_listed(family, "F2F I2F FRND")) return converted_type(sass, true) == NUMBER_F64 ? 2 : 1;
    if (text_is(family, "F2I")) return sass_has_modifier(sass, "S64 U64") ? 2 : 1;
    if (is_listed(family, DOUBLE_FAMILIES " FADD2 FMUL2 FFMA2") || sass_has_modifier(sass, "WIDE")) return 2;
    if (sass->role == ROLE_MBARRIER_ARRIVE) return 2;
    if (sass->role != ROLE_ACCESS && !sass_has_modifier(sass, "64 128")) return 1; // SHF.U64 gives one half
    return (uint8_t)MIN(MAX(sass->width / 4, 1), 4);                               // 32 bytes come in two operands
}

Operand source_operand(const Sass *sass, uint16_t number, Text suffix, size_t position) {
    if (is_product(sass)) return product_operand(sass, number, position);
    Text family = sass_family(sass);
    Operand operand = {number, 1, (uint8_t)source_type(sass, position), LOW_HALF | HIGH_HALF};
    if (text_find(suffix, ".F32")) operand.type = NUMBER_F32;
    if (is_listed(family, "MUFU F2F F2I FRND") || text_find(suffix, ".H0_H0")) operand.halves = LOW_HALF;
    if (text_find(suffix, ".H1") && !text_find(suffix, ".H1_H0")) operand.halves = HIGH_HALF;
    if (operand.type == NUMBER_F64 || text_find(suffix, ".F32x2") || (position == 2 && sass_has_modifier(sass, "WIDE")))
        operand.span = 2;
    if (sass->role == ROLE_ACCESS || is_listed(family, "STTM MOV SEL IADD UMOV")) operand.span = result_span(sass, 1);
    if (text_is(family, "ISETP") && sass->width == 8) operand.span = 2;
    return operand;
}
