#include "analysis/instr/race/memory.h"

#include "instr/memory_use.h"

static const Tie NO_TIE = {NONE, NONE};

void memory_start(Memory *memory, const InstrTrace *trace, const Kernel *kernel) {
    SharedBounds bounds = kernel_shared_bounds(kernel);
    memory->setting.trace = trace;
    memory->setting.hides_nops =
        kernel && kernel->traits & CODE_NOPS && kernel->traces_sync && (!kernel->traces_all || kernel->is_filtered);
    memory->global.is_global = true;
    memory->contents.first_byte = bounds.first;
    memory->contents.end_byte = bounds.end;
    memory->contents.watches_fences = kernel_traits(kernel) & (CODE_BULK_COPIES | CODE_DESCRIPTORS);
}

static bool add_shared(Memory *memory, Touch *touch, const Clock *clock, const Event *event) {
    return shadow_add(&memory->shared, &memory->setting, touch, clock, event) &&
           contents_add(&memory->contents, memory->setting.trace, touch, clock);
}

bool memory_access(Memory *memory, const WarpClocks *warp, const Event *event) {
    Touch touch = {
        .site = event->site, .time = warp->time, .warp = (uint8_t)warp->index, event->access, .flag = event->flag};
    if (event->access == ACCESS_COPY) {
        touch.agent = AGENT_COPY;
        touch.time = copies_add(&memory->setting.copies, warp->index, true, true, NO_TIE);
        if (touch.time == NONE) return false;
    }
    LineSpans spans;
    spans_of_access(event, warp, &spans);
    for (size_t i = 0; i < spans.count; i++) {
        const Clock *clock = warp->of[first_lane(spans.items[i].lanes)];
        touch.span = spans.items[i];
        touch.doubts = event->doubts | clock->doubts;
        if (event->is_global ? !shadow_add(&memory->global, &memory->setting, &touch, clock, event)
                             : !add_shared(memory, &touch, clock, event))
            return false;
    }
    return true;
}

// In the name of the event's first lane.
static bool add_range(Memory *memory, const WarpClocks *warp, const Event *event, Touch touch, uint64_t address,
                      uint64_t end) {
    unsigned lane = first_lane(event->mask);
    touch.site = event->site;
    touch.warp = (uint8_t)warp->index;
    touch.doubts |= event->doubts | warp->of[lane]->doubts;
    while (address < end) {
        touch.span = span_take(&address, end, 1U << lane);
        if (!add_shared(memory, &touch, warp->of[lane], NULL)) return false;
    }
    return true;
}

bool memory_bulk_copy(Memory *memory, const WarpClocks *warp, const Event *event, Tie tie) {
    enum { LONGEST = 256 << 10 };
    bool is_write = event->bulk.is_write;
    Touch touch = {.time = copies_add(&memory->setting.copies, warp->index, !is_write, false, tie),
                   .doubts = is_write && tie.mbarrier == NONE ? DOUBT_OPERANDS : 0,
                   .access = is_write ? ACCESS_COPY : ACCESS_LOAD,
                   .agent = AGENT_BULK};
    uint32_t address = event->bulk.address % SHARED_WINDOW;
    return touch.time != NONE &&
           add_range(memory, warp, event, touch, address, address + MIN(event->bulk.bytes, (uint32_t)LONGEST));
}

bool memory_product(Memory *memory, const WarpClocks *warp, const Event *event) {
    Copies *copies = &memory->setting.copies;
    MatrixReads reads;
    memcpy(&reads, event->rows[0], sizeof reads);
    Touch touch = {.time = copies->of[warp->index].product_commits, .access = ACCESS_LOAD, .agent = AGENT_WARPGROUP};
    copies->of[warp->index].product_commits += event->commits;
    if (!event->is_of_warpgroup) {
        touch.agent = AGENT_BULK;
        touch.time = copies_add(copies, warp->index, false, true, NO_TIE);
        if (touch.time == NONE) return false;
    }
    for (const MatrixTile *tile = reads.tiles; tile < reads.tiles + reads.count; tile++) {
        uint32_t chunks[MOST_CHUNKS];
        for (size_t at = 0, count = tile_chunks(tile, chunks); at < count;) {
            uint32_t start = chunks[at], end = start;
            // A swizzle may turn neighbours round.
            for (; at < count && (chunks[at] == end || chunks[at] + CHUNK_BYTES == start); at++) {
                end += chunks[at] == end ? CHUNK_BYTES : 0;
                start = MIN(start, chunks[at]);
            }
            if (!add_range(memory, warp, event, touch, start, end)) return false;
        }
    }
    return true;
}

bool memory_pass_barrier(Memory *memory, const Clock *clock) {
    BlockSetting *setting = &memory->setting;
    contents_settle(&memory->contents, setting->trace, !clock->doubts && !setting->missed);
    if (!shadow_prune(&memory->shared, setting, clock) || !shadow_prune(&memory->global, setting, clock)) return false;
    if (!memory->shared.touches.count) copies_forget(&setting->copies, clock->size);
    return true;
}

void memory_free(Memory *memory) {
    copies_free(&memory->setting.copies);
    shadow_free(&memory->shared);
    shadow_free(&memory->global);
    contents_free(&memory->contents);
}
