#include "instr/instr.h"

#include <stdlib.h>

void instr_trace_free(InstrTrace *trace) {
    for (size_t i = 0; i < trace->kernels.count; i++)
        map_free(&trace->kernels.items[i].instructions);
    ARRAY_FREE(trace->kernels);
    ARRAY_FREE(trace->launches);
    ARRAY_FREE(trace->sass);
    ARRAY_FREE(trace->sites);
    ARRAY_FREE(trace->ctas);
    ARRAY_FREE(trace->pages);
    ARRAY_FREE(trace->cursors);
    symbols_free(&trace->sass_texts);
    symbols_free(&trace->opcodes);
    symbols_free(&trace->local_pages);
    symbols_free(&trace->site_keys);
    symbols_free(&trace->codes);
    symbols_free(&trace->own_lines);
    map_free(&trace->nops);
    arena_free(&trace->arena);
    map_free(&trace->page_index);
}

uint32_t instr_add_sass(InstrTrace *trace, Text text) {
    uint32_t id = symbols_id(&trace->sass_texts, text);
    if (id == NONE || id < trace->sass.count) return id;
    Sass sass = sass_decode(symbols_text(&trace->sass_texts, id));
    sass.opcode = symbols_id(&trace->opcodes, sass.mnemonic);
    return sass.opcode != NONE && ARRAY_ADD(trace->sass, sass) ? id : NONE;
}

uint32_t instr_find_site(InstrTrace *trace, Site site) {
    uint32_t id = symbols_id(&trace->site_keys, (Text){(const char *)&site, offsetof(Site, line)});
    if (id == NONE || id < trace->sites.count) return id;
    trace->nop_sites += site.sass != NONE && trace->sass.items[site.sass].role == ROLE_NOP;
    return ARRAY_ADD(trace->sites, site) ? id : NONE;
}

int instr_compare_sites(const InstrTrace *trace, const Site *a, const Site *b) {
    if (a->code != b->code) return COMPARE(a->code, b->code);
    if (a->pc != b->pc) return COMPARE(a->pc, b->pc);
    if (a->sass == NONE || b->sass == NONE) return COMPARE(b->sass, a->sass);
    return text_compare(trace->sass.items[a->sass].text, trace->sass.items[b->sass].text);
}

static int by_site(const void *left, const void *right, void *context) {
    const InstrTrace *trace = context;
    return instr_compare_sites(trace, &trace->sites.items[*(const uint32_t *)left],
                               &trace->sites.items[*(const uint32_t *)right]);
}

bool instr_number_sites(InstrTrace *trace) {
    ARRAY(uint32_t) order = {0};
    if (!ARRAY_EXTEND(order, trace->sites.count)) return false;
    for (uint32_t site = 0; site < order.count; site++)
        order.items[site] = site;
    qsort_r(order.items, order.count, sizeof *order.items, by_site, trace);
    for (uint32_t rank = 0; rank < order.count; rank++)
        trace->sites.items[order.items[rank]].id = rank;
    ARRAY_FREE(order);
    return true;
}

bool instr_identify_kernel(InstrTrace *trace, uint32_t kernel) {
    Kernel *about = &trace->kernels.items[kernel];
    Buffer key = {0};
    buffer_text(&key, about->checksum);
    buffer_char(&key, ' ');
    buffer_text(&key, about->mangled.data ? about->mangled : about->name);
    Symbol *code = key.failed ? NULL : symbols_intern(&trace->codes, buffer_view(&key));
    buffer_free(&key);
    if (code && code->link == NONE) code->link = kernel;
    if (code) about->code = code->link;
    return code != NULL;
}

bool instr_has_gaps(const InstrTrace *trace) {
    return trace->has_dropped || damage_leaves_gaps(&trace->damage);
}

bool instr_has_every_instruction(const InstrTrace *trace) {
    for (size_t i = 0; i < trace->kernels.count; i++)
        if (trace->kernels.items[i].is_filtered) return false;
    return trace->kinds & (BIT(RECORD_OPCODE) | BIT(RECORD_REGISTERS));
}

static uint32_t add_page(InstrTrace *trace, WarpName first) {
    if (instr_warp_slots(trace) >= NONE - WARPS_PER_PAGE || !ARRAY_ADD(trace->pages, first)) return NONE;
    return ARRAY_EXTEND(trace->cursors, instr_warp_slots(trace)) ? (uint32_t)trace->pages.count - 1 : NONE;
}

uint32_t instr_find_page(InstrTrace *trace, WarpName warp) {
    warp.number -= warp.number % WARPS_PER_PAGE;
    if (!warp.is_local) {
        uint32_t page = add_page(trace, warp);
        return page != NONE && map_put(&trace->page_index, key_pair(warp.launch, warp.number / WARPS_PER_PAGE), page)
                   ? page
                   : NONE;
    }
    Symbol *key = symbols_intern(&trace->local_pages, (Text){(const char *)&warp, sizeof warp});
    if (key && key->link == NONE) key->link = add_page(trace, warp);
    return key ? key->link : NONE;
}

// 0 on overflow.
static uint64_t volume(const uint64_t size[3], uint64_t factor) {
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(factor, size[axis], &factor) || factor > INT64_MAX) return 0;
    return factor;
}

uint64_t kernel_warps_per_block(const Kernel *kernel) {
    return kernel && kernel->has_geometry ? (volume(kernel->block, 1) + LANES - 1) / LANES : 0;
}

uint64_t kernel_warps(const Kernel *kernel) {
    return kernel ? volume(kernel->grid, kernel_warps_per_block(kernel)) : 0;
}
