// How tables and findings name an instruction, a launch and a warp.
#pragma once

#include "analysis/analysis.h"
#include "base/sort.h"
#include "base/units.h"
#include "instr/warp_ids.h"

// What follows a pc in each table. `place` is short, and names the kernel if the trace has several.
#define SITE_COLUMNS(suffix, place_title, sass_title)                                                                  \
    {"place" suffix, WS_TYPE_TEXT, place_title, COLUMN_FLEXIBLE},                                                      \
        {"sass" suffix, WS_TYPE_TEXT, sass_title, COLUMN_FLEXIBLE}, {"file" suffix, WS_TYPE_TEXT, NULL, 0},            \
        {"line" suffix, WS_TYPE_ID, NULL, 0}, {"source" suffix, WS_TYPE_TEXT, NULL, 0},                                \
        {"site" suffix, WS_TYPE_ID, NULL, 0}, {                                                                        \
        "inlined_at" suffix, WS_TYPE_TEXT, NULL, 0                                                                     \
    }
#define SITE_CELLS(trace, site)                                                                                        \
    cell_text(site_at(trace, site)->brief), cell_text(site_text(trace, site)), cell_text(site_at(trace, site)->file),  \
        cell_if(site_at(trace, site)->line, cell_int(site_at(trace, site)->line)),                                     \
        cell_text(site_at(trace, site)->source), cell_if((site) != NONE, cell_int(site_at(trace, site)->id)),          \
        cell_text(site_at(trace, site)->inlined_at)
#define KERNEL_COLUMN                                                                                                  \
    { "kernel", WS_TYPE_TEXT, NULL, 0 }

// For a message.
typedef struct Words {
    char text[240];
} Words;

// These take NONE for a site, of which nothing is known.
const Site *site_at(const InstrTrace *trace, uint32_t site);
Text site_text(const InstrTrace *trace, uint32_t site);
Cell cell_pc(const InstrTrace *trace, uint32_t site);
Cell cell_kernel(const InstrTrace *trace, uint32_t site);
// "0x40 (scan.cu:12)"
Words site_place(const InstrTrace *trace, uint32_t site);
// "LDG.E at 0x40 (scan.cu:12)"
Words site_words(const InstrTrace *trace, uint32_t site);
// The same for the sites of one source line. A site without a line has one of its own.
uint32_t site_line_key(const InstrTrace *trace, uint32_t site);
// By kernel and pc, so that the order of the records does not show.
int site_compare(const InstrTrace *trace, uint32_t a, uint32_t b);
// Adds every site to `order`, by site_compare. Sorting that by a key keeps this order among equals.
bool sites_in_order(const InstrTrace *trace, KeyedArray *order) MUST_CHECK;
// Adds the warps seen, of the first `count` slots, by launch and then by warp, each with its id in the grid as the key.
bool warps_in_order(const InstrTrace *trace, size_t count, KeyedArray *order) MUST_CHECK;

// Says which executed opcodes the decoder does not know, if any.
void note_unknown_opcodes(const InstrTrace *trace, ws_table *table);

Cell cell_launch(const InstrTrace *trace, uint32_t launch);
// "(1,0,0)"
Words block_words(uint64_t key);

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}
