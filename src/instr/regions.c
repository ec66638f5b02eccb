#include "instr/regions.h"

static void forget(OpenRegion *open) {
    ARRAY_FREE(open->counts);
    map_free(&open->by_opcode);
}

bool regions_close(Regions *regions, uint32_t warp) {
    if (warp >= regions->by_warp.count || !regions->by_warp.items[warp].counts.count) return true;
    OpenRegion *open = &regions->by_warp.items[warp];
    for (size_t i = 0; i < open->counts.count; i++)
        if (!ARRAY_ADD(regions->closed, open->counts.items[i])) return false;
    forget(open);
    open->number++;
    return true;
}

bool regions_add(Regions *regions, uint32_t warp, uint32_t opcode, bool reads_clock) {
    bool is_open = warp < regions->by_warp.count && regions->by_warp.items[warp].counts.count;
    if (!is_open && !reads_clock) return true;
    if (is_open && reads_clock) return regions_close(regions, warp);
    if (!ARRAY_EXTEND(regions->by_warp, (size_t)warp + 1)) return false;
    OpenRegion *open = &regions->by_warp.items[warp];
    uint32_t index = map_get(&open->by_opcode, opcode);
    if (index == NONE)
        return map_put(&open->by_opcode, opcode, (uint32_t)open->counts.count) &&
               ARRAY_ADD(open->counts, (RegionCount){warp, open->number, opcode, 1});
    open->counts.items[index].count++;
    return true;
}

void regions_free(Regions *regions) {
    for (size_t warp = 0; warp < regions->by_warp.count; warp++)
        forget(&regions->by_warp.items[warp]);
    ARRAY_FREE(regions->by_warp);
    ARRAY_FREE(regions->closed);
}
