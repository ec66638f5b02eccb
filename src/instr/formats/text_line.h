// One line of CUTracer's text format.
#pragma once

#include "instr/formats/entries.h"
#include "instr/instr.h"

typedef enum LineKind {
    LINE_BAD,
    LINE_BLANK,
    LINE_HEADER,
    LINE_REGISTERS,
    LINE_UNIFORM,
    LINE_ADDRESS_TITLE,
    LINE_ADDRESSES
} LineKind;

typedef struct TextHeader {
    EntryType type; // registers, addresses or opcode; the last two have a launch id and a pc
    uint64_t context, launch_id, cta[3], warp, pc;
    Text sass;
} TextHeader;

typedef struct TextLine {
    LineKind kind;
    TextHeader header;
    size_t count; // of values
    uint8_t positions[LANES];
    uint64_t values[LANES];
} TextLine;

void text_line_parse(Text text, TextLine *line);
