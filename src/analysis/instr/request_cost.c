#include "analysis/instr/request_cost.h"

static bool is_consecutive(const uint64_t addresses[LANES], MemoryUse use) {
    if (use.lanes != ALL_LANES) return false;
    uint64_t differences = 0;
    for (unsigned lane = 1; lane < LANES; lane++)
        differences |= (addresses[lane] - addresses[lane - 1]) ^ use.width;
    return !differences;
}

// Lanes are mostly in order already.
static size_t sort_lanes(const uint64_t addresses[LANES], uint32_t lanes, uint64_t sorted[LANES]) {
    size_t count = 0;
    FOR_EACH_LANE (lane, lanes) {
        size_t at = count++;
        for (; at && sorted[at - 1] > addresses[lane]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = addresses[lane];
    }
    return count;
}

static uint32_t sectors_of_run(uint64_t start, uint32_t bytes) {
    return (uint32_t)(start % SECTOR_BYTES + bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

RequestCost sector_cost(const uint64_t addresses[LANES], MemoryUse use) {
    if (is_consecutive(addresses, use))
        return (RequestCost){sectors_of_run(addresses[0], LANES * use.width), use.width, LANES * use.width, true};
    uint64_t sorted[LANES] = {0};
    size_t count = sort_lanes(addresses, use.lanes, sorted);
    RequestCost cost = {sectors_of_run(sorted[0], use.width), 0, use.width, true};
    for (size_t i = 1; i < count; i++) {
        uint64_t step = sorted[i] - sorted[i - 1];
        uint64_t sectors_on =
            (sorted[i] + use.width - 1) / SECTOR_BYTES - (sorted[i - 1] + use.width - 1) / SECTOR_BYTES;
        cost.bytes += (uint32_t)MIN(step, use.width);
        cost.units += (uint32_t)MIN(sectors_on, sectors_of_run(sorted[i], use.width));
        cost.is_one_run &= step <= use.width;
    }
    cost.ideal = sectors_of_run(0, cost.bytes);
    return cost;
}

static bool pairs_share_addresses(const uint64_t addresses[LANES], uint32_t lanes, unsigned distance) {
    FOR_EACH_LANE (lane, lanes)
        if (lanes >> (lane ^ distance) & 1 && addresses[lane] != addresses[lane ^ distance]) return false;
    return true;
}

static unsigned group_size(const uint64_t addresses[LANES], MemoryUse use) {
    if (use.width <= BANK_BYTES) return LANES;
    unsigned size = BANKS * BANK_BYTES / use.width;
    bool doubles = use.access == ACCESS_LOAD && !use.is_matrix &&
                   (pairs_share_addresses(addresses, use.lanes, 1) || pairs_share_addresses(addresses, use.lanes, 2));
    return doubles ? 2 * size : size;
}

// The most distinct words in one bank.
static uint32_t group_cost(const uint64_t addresses[LANES], uint32_t lanes, unsigned width) {
    uint64_t sorted[LANES], next_word = 0;
    uint8_t words[BANKS] = {0}, most = 0;
    size_t count = sort_lanes(addresses, lanes, sorted);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = sorted[i] / BANK_BYTES, last = first + (sorted[i] % BANK_BYTES + width - 1) / BANK_BYTES;
        for (uint64_t word = MAX(first, next_word); word <= last; word++) {
            words[word % BANKS]++;
            most = MAX(most, words[word % BANKS]);
        }
        next_word = last + 1;
    }
    return most;
}

RequestCost bank_cost(const uint64_t addresses[LANES], MemoryUse use) {
    if (use.width == BANK_BYTES && !(addresses[0] % BANK_BYTES) && is_consecutive(addresses, use))
        return (RequestCost){1, 1};
    RequestCost cost = {0};
    unsigned size = MIN(group_size(addresses, use), (unsigned)LANES);
    for (unsigned first = 0; first < LANES; first += size) {
        uint32_t lanes = use.lanes & (uint32_t)((BIT(size) - 1) << first);
        if (!lanes) continue;
        cost.units += group_cost(addresses, lanes, use.width);
        cost.ideal++;
    }
    return cost;
}

// False unless most neighbours have the same distance. Two lanes alone show no habit.
static bool usual_stride(const uint64_t addresses[LANES], uint32_t lanes, int64_t *stride) {
    int64_t steps[LANES];
    size_t count = 0, lead = 0, votes = 0;
    unsigned before = first_lane(lanes);
    FOR_EACH_LANE (lane, lanes & (lanes - 1)) {
        int64_t step = (int64_t)(addresses[lane] - addresses[before]), apart = lane - before;
        steps[count] = apart == 1 ? step : step % apart ? INT64_MIN : step / apart;
        if (!lead) *stride = steps[count];
        lead = steps[count++] == *stride ? lead + 1 : lead - 1;
        before = lane;
    }
    for (size_t i = 0; i < count; i++)
        votes += steps[i] == *stride;
    return count > 1 && 2 * votes > count && *stride != INT64_MIN;
}

Pattern request_pattern(const uint64_t addresses[LANES], MemoryUse use, RequestCost cost, int64_t *stride) {
    *stride = 0;
    if (cost.is_one_run) return PATTERN_MISALIGNED;
    int64_t usual = 0;
    if (!usual_stride(addresses, use.lanes, &usual)) return PATTERN_SCATTERED;
    if (MAX(usual, -usual) <= use.width) return PATTERN_PIECES;
    *stride = usual;
    return PATTERN_STRIDED;
}
