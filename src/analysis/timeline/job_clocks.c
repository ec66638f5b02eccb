// The members of a collective end together. If a rank's ends keep the same distance from the others', that is its
// clock.
#include "analysis/timeline/job_comparison.h"
#include "base/sort.h"

enum {
    LEAST_SAMPLES = 3,
    LEAST_TOLERANCE = 100000, // ns; how far apart the ends of a short collective may be
    PLAIN_OFFSET = 1000000,   // a smaller one is believed only if it would keep collectives from meeting
    MOST_SWEEPS = 16,
};

// An exchange of a rank whose clock is settled, by the common clock.
typedef struct Anchor {
    int64_t end, duration, step;
    bool is_set;
} Anchor;

typedef struct Aligner {
    Comparison *comparison;
    ARRAY(Anchor) anchors; // by match
    ARRAY(bool) is_settled;
    KeyedArray distances, lengths;
} Aligner;

static void settle(Aligner *aligner, uint32_t index, int64_t offset) {
    Comparison *comparison = aligner->comparison;
    const Rank *rank = &comparison->job->ranks.items[index];
    aligner->is_settled.items[index] = true;
    comparison->offsets.items[index] = offset;
    for (size_t i = rank->first_exchange; i < rank->first_exchange + rank->exchange_count; i++) {
        const Exchange *exchange = &comparison->job->exchanges.items[i];
        Anchor *anchor = &aligner->anchors.items[comparison->match_of.items[i]];
        if (!anchor->is_set)
            *anchor = (Anchor){add_saturating(add_saturating(exchange->start, -offset), exchange->duration),
                               exchange->duration, exchange->step, true};
    }
}

// Counts in `apart` those that do not meet. A trace that began a step later would pass for a clock, so steps must
// agree.
static bool sample(Aligner *aligner, const Rank *rank, size_t *apart) {
    const Comparison *comparison = aligner->comparison;
    aligner->distances.count = aligner->lengths.count = 0;
    for (size_t i = rank->first_exchange; i < rank->first_exchange + rank->exchange_count; i++) {
        const Exchange *exchange = &comparison->job->exchanges.items[i];
        const Anchor *anchor = &aligner->anchors.items[comparison->match_of.items[i]];
        int64_t distance;
        if (!anchor->is_set || !match_is_plausible(&comparison->matches.items[comparison->match_of.items[i]]) ||
            (exchange->sequence < 0 && anchor->step != exchange->step) ||
            __builtin_sub_overflow(add_saturating(exchange->start, exchange->duration), anchor->end, &distance) ||
            distance > INT64_MAX / 4 || distance < INT64_MIN / 4)
            continue;
        *apart += distance >= exchange->duration || -distance >= anchor->duration;
        if (!ARRAY_ADD(aligner->distances, (Keyed){distance}) ||
            !ARRAY_ADD(aligner->lengths, (Keyed){MIN(exchange->duration, anchor->duration)}))
            return false;
    }
    return sort_keyed(&aligner->distances) && sort_keyed(&aligner->lengths);
}

static int64_t offset_of_samples(const Aligner *aligner, size_t apart) {
    const KeyedArray *distances = &aligner->distances;
    if (distances->count < LEAST_SAMPLES) return 0;
    int64_t offset = distances->items[(distances->count - 1) / 2].key, size = MAX(offset, -offset);
    int64_t tolerance = MIN(size / 4, MAX(aligner->lengths.items[distances->count / 2].key, (int64_t)LEAST_TOLERANCE));
    size_t agreeing = 0;
    for (size_t i = 0; i < distances->count; i++)
        agreeing += distances->items[i].key >= offset - tolerance && distances->items[i].key <= offset + tolerance;
    bool is_plain = size >= PLAIN_OFFSET && size > aligner->lengths.items[distances->count / 2].key;
    return 4 * agreeing >= 3 * distances->count && (is_plain || 4 * apart >= distances->count) ? offset : 0;
}

// The clock that most ranks agree with is the common one.
static bool center(Aligner *aligner) {
    int64_t *offsets = aligner->comparison->offsets.items;
    size_t count = aligner->comparison->offsets.count, others = 0;
    aligner->distances.count = 0;
    for (size_t i = 0; i < count; i++) {
        others += offsets[i] != 0;
        if (!ARRAY_ADD(aligner->distances, (Keyed){offsets[i]})) return false;
    }
    if (2 * others <= count) return true;
    if (!sort_keyed(&aligner->distances)) return false;
    int64_t middle = aligner->distances.items[(count - 1) / 2].key;
    for (size_t i = 0; i < count; i++)
        offsets[i] -= middle;
    return true;
}

// Offsets spread from the first rank through the groups that it shares with others.
bool comparison_align_clocks(Comparison *comparison) {
    const Job *job = comparison->job;
    Aligner aligner = {comparison};
    bool ok =
        ARRAY_EXTEND(aligner.anchors, comparison->matches.count) && ARRAY_EXTEND(aligner.is_settled, job->ranks.count);
    bool is_stuck = true;
    for (size_t sweep = 0; ok && sweep < MOST_SWEEPS; sweep++) {
        bool has_settled = false;
        for (uint32_t i = 0; ok && i < job->ranks.count; i++) {
            size_t apart = 0;
            if (aligner.is_settled.items[i] || !job->ranks.items[i].exchange_count) continue;
            ok = sample(&aligner, &job->ranks.items[i], &apart);
            if (!ok || (aligner.distances.count < LEAST_SAMPLES && !is_stuck)) continue;
            settle(&aligner, i, offset_of_samples(&aligner, apart));
            has_settled = true;
            is_stuck = false;
        }
        is_stuck = !has_settled;
    }
    ok = ok && center(&aligner);
    ARRAY_FREE(aligner.anchors);
    ARRAY_FREE(aligner.is_settled);
    ARRAY_FREE(aligner.distances);
    ARRAY_FREE(aligner.lengths);
    return ok;
}
