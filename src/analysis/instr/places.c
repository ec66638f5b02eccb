#include "analysis/instr/places.h"

#include <inttypes.h>
#include <stdio.h>

const Site *site_at(const InstrTrace *trace, uint32_t site) {
    static const Site UNKNOWN = {.code = NONE, .sass = NONE};
    return site == NONE ? &UNKNOWN : &trace->sites.items[site];
}

Text site_text(const InstrTrace *trace, uint32_t site) {
    const Site *about = site_at(trace, site);
    if (about->sass == NONE || (about->listed.data && site_sass(trace, site)->is_outline)) return about->listed;
    return sass_without_semicolon(site_sass(trace, site)->text);
}

Cell cell_pc(const InstrTrace *trace, uint32_t site) {
    return cell_if(site_at(trace, site)->has_pc, cell_uint(site_at(trace, site)->pc));
}

Cell cell_kernel(const InstrTrace *trace, uint32_t site) {
    uint32_t code = site_at(trace, site)->code;
    return code == NONE ? CELL_UNKNOWN : cell_text(trace->kernels.items[code].name);
}

// At most `most` bytes, and only whole characters.
static Text shortened(Text text, size_t most) {
    if (!text.data) return TEXT("");
    if (text.length <= most) return text;
    while (most && ((uint8_t)text.data[most] & 0xc0) == 0x80)
        most--;
    return (Text){text.data, most};
}

enum { LONGEST_BRIEF = 150, LONGEST_MNEMONIC = 40 };

Words site_place(const InstrTrace *trace, uint32_t site) {
    const Site *about = site_at(trace, site);
    Text brief = shortened(about->brief, LONGEST_BRIEF), text = shortened(site_text(trace, site), LONGEST_BRIEF);
    Words words;
    if (!about->has_pc)
        snprintf(words.text, sizeof words.text, "`%.*s`", TEXT_ARGS(text));
    else if (brief.length)
        snprintf(words.text, sizeof words.text, "0x%" PRIx64 " (%.*s)", about->pc, TEXT_ARGS(brief));
    else
        snprintf(words.text, sizeof words.text, "0x%" PRIx64, about->pc);
    return words;
}

Words site_words(const InstrTrace *trace, uint32_t site) {
    const Site *about = site_at(trace, site);
    Words place = site_place(trace, site), words;
    if (!about->has_pc) return place;
    Text name = about->sass == NONE ? TEXT("the instruction") : site_sass(trace, site)->mnemonic;
    snprintf(words.text, sizeof words.text, "%.*s at %.180s", TEXT_ARGS(shortened(name, LONGEST_MNEMONIC)), place.text);
    return words;
}

uint32_t site_line_key(const InstrTrace *trace, uint32_t site) {
    uint32_t line = site_at(trace, site)->own_line;
    return line ? (uint32_t)trace->sites.count + line : site;
}

int site_compare(const InstrTrace *trace, uint32_t a, uint32_t b) {
    return instr_compare_sites(trace, site_at(trace, a), site_at(trace, b));
}

bool sites_in_order(const InstrTrace *trace, KeyedArray *order) {
    if (!ARRAY_EXTEND(*order, trace->sites.count)) return false;
    for (uint32_t site = 0; site < trace->sites.count; site++)
        order->items[trace->sites.items[site].id] = (Keyed){0, site};
    return true;
}

bool warps_in_order(const InstrTrace *trace, size_t count, KeyedArray *order) {
    GridGuess guess = instr_guess_grid(trace);
    for (uint32_t slot = 0; slot < count; slot++)
        if (trace->cursors.items[slot].kind_counts &&
            !ARRAY_ADD(*order, (Keyed){instr_grid_warp(trace, &guess, slot), slot}))
            return false;
    if (!sort_keyed(order)) return false;
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = instr_warp(trace, order->items[i].index).launch;
    if (!sort_keyed(order)) return false;
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = instr_grid_warp(trace, &guess, order->items[i].index);
    return true;
}

void note_unknown_opcodes(const InstrTrace *trace, ws_table *table) {
    enum { MOST_NAMED = 8 };
    KeyedArray order = {0};
    Text named[MOST_NAMED];
    size_t count = 0;
    Buffer text = {0};
    text.failed = !sites_in_order(trace, &order);
    for (size_t i = 0; i < order.count && count < MOST_NAMED; i++) {
        const Sass *sass = site_sass(trace, order.items[i].index);
        bool is_new = sass && sass->role == ROLE_UNKNOWN;
        for (size_t at = 0; is_new && at < count; at++)
            is_new = !text_equal(named[at], sass->mnemonic);
        if (!is_new) continue;
        named[count++] = sass->mnemonic;
        buffer_format(&text, "%s%.*s", text.length ? ", " : "", TEXT_ARGS(shortened(sass->mnemonic, LONGEST_MNEMONIC)));
    }
    if (count)
        table_add_note(table, "These opcodes are not known, so what they do was not checked: %.*s.",
                       TEXT_ARGS(buffer_view(&text)));
    if (table) table->result->failed |= text.failed;
    buffer_free(&text);
    ARRAY_FREE(order);
}

Cell cell_launch(const InstrTrace *trace, uint32_t launch) {
    uint64_t id = trace->launches.items[launch].id;
    return cell_if(id <= INT64_MAX, cell_uint(id));
}

Words block_words(uint64_t key) {
    Words words;
    snprintf(words.text, sizeof words.text, "(%u,%u,%u)", (unsigned)key, (unsigned)(uint16_t)(key >> 32),
             (unsigned)(key >> 48));
    return words;
}
