// One line of an Accel-Sim trace. A record shows by its own shape which of the optional columns it has, so a line can
// be read without the header.
#pragma once

#include "base/buffer.h"
#include "base/symbols.h"
#include "instr/details.h"

typedef enum AccelKind {
    ACCEL_BAD,
    ACCEL_BLANK,
    ACCEL_SETTING,
    ACCEL_BLOCK,
    ACCEL_WARP,
    ACCEL_COUNT,
    ACCEL_RECORD
} AccelKind;

typedef struct AccelLine {
    Text text; // of a setting, without its dash; of a record, from its registers to its width
    Symbol *instruction;
    uint64_t pc;
    uint64_t number; // a warp, a count, or a record's immediate
    uint32_t cta[3], warp;
    uint32_t mask, source_line;
    uint32_t detail, line; // for the caller
    uint8_t kind;
    bool is_raw; // it names its own block and warp
    bool has_addresses, has_immediate;
} AccelLine;

// `addresses` gets one for each lane in the mask.
void accel_line_parse(Text text, AccelLine *line, uint64_t addresses[LANES]);
// "1,2,3" or "(1,2,3)".
bool accel_parse_triple(Text text, uint32_t triple[3]);
// Appends a record's `text` in the order of SASS: the opcode, then the registers.
void accel_write_sass(Text text, Buffer *out);
