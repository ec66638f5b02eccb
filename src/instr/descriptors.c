#include "instr/descriptors.h"

#include "instr/operand_types.h"

enum { DEPTH_BYTES = 32, CORE_ROWS = 8, MOST_ROWS = 256, FIELD_MASK = 0x3fff };

typedef struct Descriptors {
    const Operands *operands;
    const Registers *registers;
    MatrixReads reads;
} Descriptors;

bool product_is_of_warpgroup(const Sass *sass) {
    return text_ends(sass_family(sass), "GMMA");
}

// Of "gdesc[UR4]" or the like; NONE if the operand is something else.
static uint32_t named_register(Text operand, const char *prefix) {
    uint64_t number;
    bool is_named = text_skip(&operand, prefix) && text_skip(&operand, "[UR") &&
                    text_to_uint(text_take_digits(&operand, 10), 10, &number) && number < ZERO_REGISTER;
    return is_named ? FIRST_UNIFORM + (uint32_t)number : NONE;
}

static bool find_word(const Descriptors *descriptors, uint32_t number, uint32_t *word) {
    return descriptors->registers &&
           registers_find_uniform(descriptors->registers, descriptors->operands, number, word);
}

// 0 for a layout that is not decoded: one with an offset into its pattern, or with atoms of 32 bytes.
static uint8_t swizzle_bytes(uint32_t high) {
    static const uint8_t BYTES[] = {CHUNK_BYTES, 128, 64, 32};
    return high >> 17 & 0xf || high >> 29 & 1 ? 0 : BYTES[high >> 30];
}

static void add_tile(Descriptors *descriptors, uint32_t number, unsigned rows, unsigned transposed_bytes) {
    MatrixReads *reads = &descriptors->reads;
    uint32_t low, high = 0;
    bool has_start = find_word(descriptors, number, &low);
    bool is_whole =
        has_start && find_word(descriptors, number + 1, &high) && swizzle_bytes(high) && rows && rows <= MOST_ROWS;
    reads->is_whole &= is_whole;
    if (!has_start) return;
    MatrixTile tile = {(low & FIELD_MASK) * CHUNK_BYTES,
                       (low >> 16 & FIELD_MASK) * CHUNK_BYTES,
                       (high & FIELD_MASK) * CHUNK_BYTES,
                       (uint16_t)(is_whole ? rows : 0),
                       swizzle_bytes(high),
                       (uint8_t)transposed_bytes};
    // No swizzle moves the first row of a pattern.
    if (is_whole || !(tile.start & 0x380)) reads->tiles[reads->count++] = tile;
}

// One operand names four registers: A's descriptor, unused if A is in registers, and then B's.
static void add_warpgroup_tiles(Descriptors *descriptors, const Sass *sass) {
    bool has_a = text_starts(sass_operand(sass, 1), "gdesc");
    Text operand = sass_operand(sass, has_a ? 1 : 2);
    if (text_starts(operand, "gdesc[URZ]")) return; // it only ends a group
    uint32_t number = named_register(operand, "gdesc");
    MatrixShape shape = matrix_shape(sass);
    descriptors->reads.is_whole &= number != NONE;
    if (number == NONE) return;
    if (has_a) add_tile(descriptors, number, shape.m, text_find(operand, ".tnspA") ? 2 : 0);
    add_tile(descriptors, number + 2, shape.n, text_find(operand, ".tnspB") ? 2 : 0);
}

// The shape is in a descriptor too.
static void add_tensor_core_tiles(Descriptors *descriptors, const Sass *sass) {
    enum { SPARSE = 4, TF32 = 2 };
    uint32_t shape = 0;
    if (!find_word(descriptors, named_register(sass_operand(sass, 4), "idesc"), &shape) || shape & SPARSE ||
        sass_has_modifier(sass, "2CTA"))
        shape = 0;
    unsigned element = !text_is(sass_family(sass), "UTCHMMA") ? 1 : (shape >> 7 & 7) == TF32 ? 4 : 2;
    unsigned rows[] = {(shape >> 24 & 0x1f) * 16, (shape >> 17 & 0x3f) * 8};
    for (unsigned side = 0; side < 2; side++) {
        uint32_t number = named_register(sass_operand(sass, side), "gdesc");
        if (number != NONE) add_tile(descriptors, number, rows[side], shape >> (15 + side) & 1 ? element : 0);
    }
    descriptors->reads.is_whole &= descriptors->reads.count != 0;
}

MatrixReads matrix_reads(const Sass *sass, const Operands *operands, const Registers *registers) {
    Descriptors descriptors = {operands, registers, .reads.is_whole = !sass_has_modifier(sass, "SP")};
    if (product_is_of_warpgroup(sass))
        add_warpgroup_tiles(&descriptors, sass);
    else
        add_tensor_core_tiles(&descriptors, sass);
    return descriptors.reads;
}

// Of a chunk, by its place along the dimension that lies side by side, and across it.
static uint32_t chunk_offset(const MatrixTile *tile, unsigned along, unsigned across) {
    unsigned in_row = tile->swizzle / CHUNK_BYTES;
    bool swaps = tile->transposed_bytes && in_row == 1;
    return along % in_row * CHUNK_BYTES + along / in_row * (swaps ? tile->stride : tile->leading) +
           across % CORE_ROWS * tile->swizzle + across / CORE_ROWS * (swaps ? tile->leading : tile->stride);
}

size_t tile_chunks(const MatrixTile *tile, uint32_t addresses[MOST_CHUNKS]) {
    addresses[0] = tile->start;
    if (!tile->rows) return 1;
    unsigned element = tile->transposed_bytes, pattern = tile->swizzle / CHUNK_BYTES - 1U;
    unsigned length = (element ? tile->rows * element : DEPTH_BYTES) / CHUNK_BYTES;
    unsigned lines = element ? DEPTH_BYTES / element : tile->rows;
    size_t count = 0;
    for (unsigned across = 0; across < lines; across++) {
        for (unsigned along = 0; along < length; along++) {
            uint32_t address = tile->start + chunk_offset(tile, along, across);
            addresses[count++] = address ^ (address >> 7 & pattern) << 4;
        }
    }
    return count;
}
