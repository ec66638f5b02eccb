#include "instr/regions.h"

bool regions_close(Regions *regions, uint32_t warp) {
    if (warp >= regions->by_warp.count || !regions->by_warp.items[warp].counts.count) return true;
    OpenRegion *open = &regions->by_warp.items[warp];
    for (uint32_t opcode = 0; opcode < open->counts.count; opcode++) {
        RegionCount row = {warp, open->number, opcode, open->counts.items[opcode]};
        if (row.count && !ARRAY_ADD(regions->closed, row)) return false;
    }
    ARRAY_FREE(open->counts);
    open->number++;
    return true;
}

bool regions_add(Regions *regions, uint32_t warp, uint32_t opcode, bool reads_clock) {
    bool is_open = warp < regions->by_warp.count && regions->by_warp.items[warp].counts.count;
    if (!is_open && !reads_clock) return true;
    if (is_open && reads_clock) return regions_close(regions, warp);
    if (!ARRAY_EXTEND(regions->by_warp, (size_t)warp + 1)) return false;
    OpenRegion *open = &regions->by_warp.items[warp];
    if (!ARRAY_EXTEND(open->counts, (size_t)opcode + 1)) return false;
    open->counts.items[opcode]++;
    return true;
}

void regions_free(Regions *regions) {
    for (size_t warp = 0; warp < regions->by_warp.count; warp++)
        ARRAY_FREE(regions->by_warp.items[warp].counts);
    ARRAY_FREE(regions->by_warp);
    ARRAY_FREE(regions->closed);
}
