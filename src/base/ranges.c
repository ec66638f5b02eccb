#include "base/ranges.h"

enum { SHORTEST_STRIDED_RUN = 4, RUNS_IN_SENTENCE = 6 };

static size_t run_length(const uint32_t *ranks, size_t count) {
    if (count < 2 || ranks[1] <= ranks[0]) return 1;
    size_t length = 2;
    while (length < count && ranks[length] > ranks[length - 1] &&
           ranks[length] - ranks[length - 1] == ranks[1] - ranks[0])
        length++;
    return ranks[1] - ranks[0] == 1 || length >= SHORTEST_STRIDED_RUN ? length : 1;
}

void ranges_write(Buffer *out, const uint32_t *ranks, size_t count, size_t most_runs) {
    size_t at = 0;
    for (size_t runs = 0; at < count && runs < most_runs; runs++) {
        size_t length = run_length(ranks + at, count - at);
        buffer_format(out, "%s%u", at ? ", " : "", ranks[at]);
        if (length > 1) buffer_format(out, "-%u", ranks[at + length - 1]);
        if (length > 1 && ranks[at + 1] - ranks[at] > 1) buffer_format(out, " by %u", ranks[at + 1] - ranks[at]);
        at += length;
    }
    if (at < count) buffer_format(out, " and %zu more", count - at);
}

void ranges_name(Buffer *out, const Indexes *ranks) {
    buffer_string(out, ranks->count == 1 ? "rank " : "ranks ");
    ranges_write(out, ranks->items, ranks->count, RUNS_IN_SENTENCE);
}

static bool take_rank(Text *rest, uint64_t *rank) {
    return text_to_uint(text_take_digits(rest, 10), 10, rank) && *rank < MOST_RANKS;
}

bool ranges_read(Text text, Indexes *ranks) {
    for (Text run; text_split(&text, ',', &run);) {
        uint64_t first, last, stride = 1;
        run = text_trim(run);
        if (!take_rank(&run, &first)) break;
        last = first;
        if (text_skip(&run, "-") && !take_rank(&run, &last)) break;
        if (text_skip(&run, " by ") && (!take_rank(&run, &stride) || !stride)) break;
        for (uint64_t rank = first; rank <= last && ranks->count < MOST_RANKS; rank += stride)
            if (!ARRAY_ADD(*ranks, (uint32_t)rank)) return false;
    }
    return true;
}

static int ascending(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void ranges_order(Indexes *ranks) {
    ARRAY_SORT(*ranks, ascending);
    size_t kept = 0;
    for (size_t i = 0; i < ranks->count; i++)
        if (!kept || ranks->items[kept - 1] != ranks->items[i]) ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}
