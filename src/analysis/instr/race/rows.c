#include "analysis/instr/race/rows.h"

#include <inttypes.h>
#include <stdlib.h>

static int by_sites(const Clash *a, const Clash *b, const InstrTrace *trace) {
    return COMPARE(key_pair(site_at(trace, a->sites[0])->id, site_at(trace, a->sites[1])->id),
                   key_pair(site_at(trace, b->sites[0])->id, site_at(trace, b->sites[1])->id));
}

static int worst_row_first(const void *left, const void *right, void *trace) {
    const ClashRow *a = left, *b = right;
    if (a->level != b->level) return COMPARE(b->level, a->level);
    if (a->clash->is_tolerable != b->clash->is_tolerable) return a->clash->is_tolerable ? 1 : -1;
    return a->words != b->words ? COMPARE(b->words, a->words) : by_sites(a->clash, b->clash, trace);
}

static uint64_t line_key(const Clash *clash, const InstrTrace *trace) {
    uint32_t a = site_line_key(trace, clash->sites[0]), b = site_line_key(trace, clash->sites[1]);
    return key_pair(MIN(a, b), MAX(a, b));
}

static bool group_by_line(ClashRows *rows, const InstrTrace *trace) {
    Map by_lines[LEVELS] = {0};
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        ClashRow row = rows->items[i];
        uint64_t key = line_key(row.clash, trace);
        uint32_t index = map_get(&by_lines[row.level], key);
        if (index == NONE) {
            ok = map_put(&by_lines[row.level], key, (uint32_t)count);
            rows->items[count++] = row;
        } else {
            rows->items[index].words += row.words;
            rows->items[index].pairs++;
        }
    }
    if (count < rows->count) qsort_r(rows->items, count, sizeof(ClashRow), worst_row_first, (void *)trace);
    rows->count = count;
    for (Level level = 0; level < LEVELS; level++)
        map_free(&by_lines[level]);
    return ok;
}

bool clash_rows_make(const Clashes *clashes, const InstrTrace *trace, bool is_by_line, ClashRows *rows) {
    rows->count = 0;
    if (!clashes->pairs.count) return true;
    GridGuess guess = instr_guess_grid(trace);
    for (const Clash *clash = clashes->pairs.items; clash < clashes->pairs.items + clashes->pairs.count; clash++) {
        ClashRow row = {clash, clash_level(clash), clash->words[clash_level(clash)], 1};
        for (int side = 0; side < 2; side++) {
            uint32_t slot = clash_row_witness(&row)->slots[side];
            row.warps[side] = slot == NONE ? -1 : instr_grid_warp(trace, &guess, slot);
        }
        if (!ARRAY_ADD(*rows, row)) return false;
    }
    qsort_r(rows->items, rows->count, sizeof(ClashRow), worst_row_first, (void *)trace);
    return !is_by_line || group_by_line(rows, trace);
}

static const char *access_name(Access access) {
    return access == ACCESS_LOAD ? "read" : access == ACCESS_ATOMIC ? "atomic" : "write";
}

Finding clash_row_add(ws_table *table, const ClashRow *row, const char *verdict, const InstrTrace *trace) {
    const Clash *clash = row->clash;
    const Witness *witness = clash_row_witness(row);
    Finding finding = {.table = table, .row = table ? ws_table_row_count(table) : 0};
    Words blocks[] = {block_words(witness->blocks[0]), block_words(witness->blocks[1])};
    bool has_threads = row->warps[0] >= 0;
    TABLE_ADD(
        table, cell_string(verdict), cell_pc(trace, clash->sites[0]), cell_string(access_name(clash->accesses[0])),
        SITE_CELLS(trace, clash->sites[0]), cell_pc(trace, clash->sites[1]),
        cell_string(access_name(clash->accesses[1])), SITE_CELLS(trace, clash->sites[1]), cell_int(row->words),
        cell_int(row->pairs), cell_launch(trace, witness->launch), cell_string(blocks[0].text),
        cell_string(blocks[1].text), cell_uint(witness->address), cell_if(has_threads, cell_int(row->warps[0])),
        cell_if(has_threads, cell_int(witness->threads[0] % LANES)), cell_if(has_threads, cell_int(row->warps[1])),
        cell_if(has_threads, cell_int(witness->threads[1] % LANES)), cell_kernel(trace, clash->sites[0]));
    return finding;
}

void clash_row_write_sites(const ClashRow *row, const InstrTrace *trace, Buffer *out) {
    const uint32_t *sites = row->clash->sites;
    const uint16_t *threads = clash_row_witness(row)->threads;
    bool is_one_thread = sites[0] == sites[1] && row->warps[0] >= 0 && threads[0] == threads[1];
    buffer_format(out, "%s and %s", site_words(trace, sites[0]).text,
                  is_one_thread          ? "its own next execution"
                  : sites[0] == sites[1] ? "the same instruction in another thread"
                                         : site_words(trace, sites[1]).text);
}

void clash_row_write_witness(const ClashRow *row, const char *space, Buffer *out) {
    const Witness *witness = clash_row_witness(row);
    if (row->pairs > 1)
        buffer_format(out, "This affects %s pairs of instructions on these lines", figure_count(row->pairs).text);
    else
        buffer_format(out, "This affects %s word%s of %s memory", figure_count(row->words).text, plural(row->words),
                      space);
    if (row->warps[0] < 0)
        buffer_format(out, "; one case is blocks %s and %s at address 0x%" PRIx64, block_words(witness->blocks[0]).text,
                      block_words(witness->blocks[1]).text, witness->address);
    else
        buffer_format(out,
                      "; one case is lane %u of warp %" PRId64 " and lane %u of warp %" PRId64 " at address 0x%" PRIx64
                      " in block %s",
                      witness->threads[0] % LANES, row->warps[0], witness->threads[1] % LANES, row->warps[1],
                      witness->address, block_words(witness->blocks[0]).text);
}
