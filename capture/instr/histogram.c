// The live form of `analyze histogram`, with the same rows in the same order.
#include <inttypes.h>
#include <stdlib.h>

#include "base/sort.h"
#include "channel.h"

static int by_mnemonic(const void *left, const void *right, void *mnemonics) {
    return text_compare(symbols_text(mnemonics, ((const RegionCount *)left)->opcode),
                        symbols_text(mnemonics, ((const RegionCount *)right)->opcode));
}

static bool close_open_regions(TracedLaunch *launch) {
    KeyedArray order = {0};
    bool ok = true;
    for (uint32_t slot = 0; ok && slot < launch->warps.count; slot++)
        ok = ARRAY_ADD(order, (Keyed){launch->warps.items[slot], slot});
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++)
        ok = regions_close(&launch->regions, order.items[i].index);
    ARRAY_FREE(order);
    return ok;
}

bool launch_format_histogram(TracedLaunch *launch, Buffer *out) {
    if (!close_open_regions(launch)) return false;
    Symbols *mnemonics = &launch->kernel->channel->mnemonics;
    RegionCount *rows = launch->regions.closed.items;
    size_t count = launch->regions.closed.count;
    if (count) buffer_string(out, "warp_id,region_id,instruction,count\n");
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && rows[end].warp == rows[start].warp && rows[end].region == rows[start].region)
            end++;
        qsort_r(rows + start, end - start, sizeof *rows, by_mnemonic, mnemonics);
    }
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%u,%u,\"%.*s\",%" PRIu64 "\n", launch->warps.items[rows[i].warp], rows[i].region,
                      TEXT_ARGS(symbols_text(mnemonics, rows[i].opcode)), rows[i].count);
    return true;
}
