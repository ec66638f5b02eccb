// Clashes as rows of a table: one for each pair of source lines, the worst first.
#pragma once

#include "analysis/instr/places.h"
#include "analysis/instr/race/clashes.h"

// clang-format off
#define CLASH_COLUMNS(block_b_title) \
    {"verdict", WS_TYPE_TEXT, "verdict", 0}, \
    {"pc_a", WS_TYPE_ADDRESS, "pc", 0}, \
    {"access_a", WS_TYPE_TEXT, "access", 0}, \
    SITE_COLUMNS("_a", "source", NULL), \
    {"pc_b", WS_TYPE_ADDRESS, "pc", 0}, \
    {"access_b", WS_TYPE_TEXT, "access", 0}, \
    SITE_COLUMNS("_b", "source", NULL), \
    {"count", WS_TYPE_COUNT, "words", 0}, \
    {"pairs", WS_TYPE_COUNT, "pairs", COLUMN_OPTIONAL}, \
    {"launch", WS_TYPE_ID, NULL, 0}, \
    {"block", WS_TYPE_TEXT, "block", COLUMN_OPTIONAL}, \
    {"block_b", WS_TYPE_TEXT, block_b_title, COLUMN_OPTIONAL}, \
    {"address", WS_TYPE_ADDRESS, "address", COLUMN_OPTIONAL}, \
    {"warp_a", WS_TYPE_ID, "warp", COLUMN_OPTIONAL}, \
    {"lane_a", WS_TYPE_ID, "lane", COLUMN_OPTIONAL}, \
    {"warp_b", WS_TYPE_ID, "warp", COLUMN_OPTIONAL}, \
    {"lane_b", WS_TYPE_ID, "lane", COLUMN_OPTIONAL}, \
    KERNEL_COLUMN
// clang-format on

typedef struct ClashRow {
    const Clash *clash; // the worst of its pairs of instructions
    Level level;
    int64_t words, pairs; // the words are summed over the pairs
    int64_t warps[2];     // of the witness, in the grid; -1 if only its blocks are known
} ClashRow;

typedef ARRAY(ClashRow) ClashRows;

bool clash_rows_make(const Clashes *clashes, const InstrTrace *trace, bool is_by_line, ClashRows *rows) MUST_CHECK;
// Gives a finding with that row as its evidence. The table has CLASH_COLUMNS.
Finding clash_row_add(ws_table *table, const ClashRow *row, const char *verdict, const InstrTrace *trace);
// "STS at 0x40 (a.cu:3) and LDS at 0x80 (a.cu:5)"
void clash_row_write_sites(const ClashRow *row, const InstrTrace *trace, Buffer *out);
// "This affects 32 words of shared memory; one case is ...", without the full stop.
void clash_row_write_witness(const ClashRow *row, const char *space, Buffer *out);

static inline const Witness *clash_row_witness(const ClashRow *row) {
    return &row->clash->witnesses[row->level];
}
