#include "analysis/instr/race/shadow.h"

#include "instr/memory_use.h"

enum { WORD_BYTES = 4, ALL_BYTES = 0xf };
// More than any block has words. Beyond that, words share a list.
enum { MOST_LISTS = 1 << 16 };

// A touch that is being added.
typedef struct Visit {
    Shadow *shadow;
    const InstrTrace *trace;
    const Clock *clock;
    Touch touch;
} Visit;

static bool can_clash(Access a, Access b) {
    return a != b || (a != ACCESS_LOAD && a != ACCESS_ATOMIC);
}

// When its warp was done with it: 0 if `clock` knows that in another way, NONE if never.
static uint32_t time_of(const Shadow *shadow, const Touch *touch, const Clock *clock) {
    if (LIKELY(!touch->is_copy)) return touch->time;
    const Copy *copy = &shadow->copies[touch->warp].all.items[touch->time];
    return copy->mbarrier != NONE && clock->phases[copy->mbarrier] > copy->phase ? 0 : copy->done;
}

static uint32_t unordered_lanes(const Touch *touch, uint32_t time, const Clock *clock) {
    uint32_t lanes = 0;
    FOR_EACH_LANE (lane, touch->lanes)
        lanes |= (uint32_t)(clock->times[touch->warp][lane] < time) << lane;
    return lanes;
}

static bool stores_the_same(const Touch *old, const Visit *visit) {
    const Touch *touch = &visit->touch;
    if (!old->has_value || !touch->has_value || visit->clock->times[old->warp][first_lane(old->lanes)] < old->changed)
        return false;
    FOR_EACH_LANE (byte, old->bytes & touch->bytes)
        if ((uint8_t)((old->value ^ touch->value) >> 8 * byte)) return false;
    return true;
}

static uint16_t doubts_between(const Shadow *shadow, const Touch *old, uint32_t time, const Touch *touch) {
    uint16_t doubts = old->doubts | touch->doubts;
    if (old->warp == touch->warp && shadow->blind_until[old->warp] >= time) doubts |= DOUBT_OPERANDS;
    return doubts | (shadow->missed >> old->warp & 1 ? DOUBT_UNFINISHED : 0);
}

// They share bytes in the words from `first` up to `end`.
ALWAYS_INLINE bool check(const Visit *visit, const Touch *old, uint32_t first, uint32_t end) {
    const Touch *touch = &visit->touch;
    uint32_t time = time_of(visit->shadow, old, visit->clock), lanes = unordered_lanes(old, time, visit->clock);
    bool is_same_warp = old->warp == touch->warp;
    if (!lanes || (is_same_warp && time != NONE && lanes == touch->lanes && !(lanes & (lanes - 1)))) return true;
    uint16_t doubts = doubts_between(visit->shadow, old, time, touch);
    Level level = doubts ? LEVEL_UNDECIDED : is_same_warp || stores_the_same(old, visit) ? LEVEL_WARNING : LEVEL_RACE;
    uint32_t byte = first_lane(old->bytes & touch->bytes);
    if (end == first + 1 && !doubts && clashes_has(&visit->shadow->clashes, old->site, touch->site, first, level))
        return true;
    Party a = {old->site, lanes, old->warp, old->access}, b = {touch->site, touch->lanes, touch->warp, touch->access};
    for (uint32_t word = first; word < end; word++)
        if (!clashes_note(&visit->shadow->clashes, visit->trace, a, b, word * WORD_BYTES + byte, level, doubts))
            return false;
    return true;
}

static bool check_bulk_copies(const Visit *visit, uint32_t first, uint32_t end) {
    for (size_t i = 0; i < visit->shadow->bulk.count; i++) {
        const Touch *old = &visit->shadow->bulk.items[i];
        if (old->word < end && first < old->end && can_clash(old->access, visit->touch.access) &&
            !check(visit, old, MAX(first, old->word), MIN(end, old->end)))
            return false;
    }
    return true;
}

static uint32_t first_touch(const Shadow *shadow, uint32_t list) {
    uint32_t index = shadow->latest.items[list];
    return index < shadow->touches.count && shadow->touches.items[index].word % MOST_LISTS == list ? index : NONE;
}

static bool is_alike(const Touch *old, const Touch *touch) {
    return old->site == touch->site && old->warp == touch->warp && old->bytes == touch->bytes &&
           old->doubts == touch->doubts && old->has_value == touch->has_value;
}

static bool visit_word(Visit *visit) {
    Shadow *shadow = visit->shadow;
    Touch *touch = &visit->touch, *place = NULL, *twin = NULL;
    uint32_t word = touch->word, list = word % MOST_LISTS, lanes = touch->lanes, changed = 0, count = 0;
    if (!ARRAY_EXTEND(shadow->latest, list + 1U)) return false;
    if (UNLIKELY(shadow->bulk.count) && !check_bulk_copies(visit, word, word + 1)) return false;
    uint32_t next = first_touch(shadow, list);
    for (uint32_t index = next; index != NONE; index = shadow->touches.items[index].next, count++) {
        Touch *old = &shadow->touches.items[index];
        if (old->word != word || !(old->bytes & touch->bytes)) continue;
        if (can_clash(old->access, touch->access) && !check(visit, old, word, word + 1)) return false;
        if (!is_alike(old, touch)) continue;
        if (touch->has_value && old->lanes & lanes) changed = old->value == touch->value ? old->changed : old->time;
        old->lanes &= ~lanes;
        if (!old->lanes) place = old;
        if (old->lanes && old->time == touch->time && old->value == touch->value && !old->changed) twin = old;
    }
    if (twin && !changed) place = twin;
    if (place) {
        lanes |= place->lanes;
        next = place->next;
    } else if (count == MOST_TOUCHES) {
        shadow->is_crowded = true;
        return false;
    } else {
        shadow->latest.items[list] = (uint32_t)shadow->touches.count;
        if (!(place = ARRAY_PUSH(shadow->touches))) return false;
    }
    // Field by field: a wide copy of what was just written in pieces would stall.
    *place = (Touch){word,          next,        touch->site,  lanes,         touch->time,      {touch->value}, changed,
                     touch->doubts, touch->warp, touch->bytes, touch->access, touch->has_value, touch->is_copy};
    return true;
}

static bool add_copy(Shadow *shadow, Touch *touch, uint32_t mbarrier, uint32_t phase) {
    WarpCopies *copies = &shadow->copies[touch->warp];
    touch->is_copy = true;
    touch->time = (uint32_t)copies->all.count;
    return ARRAY_ADD(copies->all, (Copy){copies->commits, NONE, mbarrier, phase});
}

// Loads of one address by neighbouring lanes that know the same are taken together.
static uint32_t companions(const WarpClocks *warp, const Event *event, uint32_t rest) {
    unsigned first = first_lane(rest);
    uint32_t lanes = 1U << first;
    if (event->access != ACCESS_LOAD) return lanes;
    FOR_EACH_LANE (lane, rest & ~lanes) {
        if (event->rows[0][lane] != event->rows[0][first] || warp->of[lane] != warp->of[first]) break;
        lanes |= 1U << lane;
    }
    return lanes;
}

bool shadow_access(Shadow *shadow, const InstrTrace *trace, const WarpClocks *warp, const Event *event) {
    Visit visit = {shadow,
                   trace,
                   NULL,
                   {.site = event->site, .time = warp->time, .warp = (uint8_t)warp->index, .access = event->access}};
    Touch *touch = &visit.touch;
    shadow->requests++;
    shadow->has_writes |= event->access != ACCESS_LOAD;
    if (event->access == ACCESS_COPY && !add_copy(shadow, touch, NONE, 0)) return false;
    for (uint32_t rest = event->mask; rest; rest &= ~touch->lanes) {
        unsigned lane = first_lane(rest);
        uint32_t address = event->rows[0][lane], shift = address % WORD_BYTES;
        uint64_t bytes = (BIT(event->width) - 1) << shift;
        visit.clock = warp->of[lane];
        touch->lanes = companions(warp, event, rest);
        touch->doubts = event->doubts | visit.clock->doubts;
        touch->has_value = event->row_count > 1 && (!shift || bytes <= ALL_BYTES);
        for (uint32_t i = 0; bytes; i++, bytes >>= WORD_BYTES) {
            touch->word = address / WORD_BYTES + i;
            touch->bytes = bytes & ALL_BYTES;
            if (touch->has_value)
                touch->value = (event->rows[1 + i][lane] & (uint32_t)(BIT(8 * MIN(event->width, 4)) - 1)) << 8 * shift;
            if (!visit_word(&visit)) return false;
        }
    }
    return true;
}

bool shadow_bulk_copy(Shadow *shadow, const InstrTrace *trace, const WarpClocks *warp, const Event *event,
                      uint32_t mbarrier, uint32_t phase) {
    unsigned lane = first_lane(event->mask);
    uint32_t address = event->bulk.address % SHARED_WINDOW, bytes = MIN(event->bulk.bytes, (uint32_t)SHARED_WINDOW);
    Visit visit = {shadow,
                   trace,
                   warp->of[lane],
                   {.word = address / WORD_BYTES,
                    .end = (address + bytes + WORD_BYTES - 1) / WORD_BYTES,
                    .site = event->site,
                    .lanes = 1U << lane,
                    .doubts = event->doubts | warp->of[lane]->doubts,
                    .warp = (uint8_t)warp->index,
                    .bytes = ALL_BYTES,
                    .access = event->bulk.is_write ? ACCESS_COPY : ACCESS_LOAD}};
    Touch *touch = &visit.touch;
    shadow->requests++;
    shadow->has_writes |= event->bulk.is_write;
    if (event->bulk.is_write && mbarrier == NONE) touch->doubts |= DOUBT_OPERANDS;
    if (!add_copy(shadow, touch, mbarrier, phase) || !check_bulk_copies(&visit, touch->word, touch->end)) return false;
    if (event->bulk.is_write) shadow->copies[warp->index].all.items[touch->time].group = NONE;
    for (size_t i = 0; i < shadow->touches.count; i++) {
        const Touch *old = &shadow->touches.items[i];
        if (old->word >= touch->word && old->word < touch->end && can_clash(old->access, touch->access) &&
            !check(&visit, old, old->word, old->word + 1))
            return false;
    }
    for (size_t i = 0; i < shadow->bulk.count; i++) {
        Touch *old = &shadow->bulk.items[i];
        if (!is_alike(old, touch) || old->word != touch->word || old->end != touch->end || old->lanes != touch->lanes)
            continue;
        *old = *touch;
        return true;
    }
    shadow->is_crowded = shadow->bulk.count == MOST_TOUCHES;
    return !shadow->is_crowded && ARRAY_ADD(shadow->bulk, *touch);
}

void shadow_wait_for_copies(Shadow *shadow, const WarpClocks *warp, uint32_t depth) {
    WarpCopies *copies = &shadow->copies[warp->index];
    for (; copies->first_pending < copies->all.count; copies->first_pending++) {
        Copy *copy = &copies->all.items[copies->first_pending];
        if (copy->group == NONE) continue; // only its mbarrier ends it
        if (copies->commits - copy->group <= depth) break;
        copy->done = warp->time;
    }
}

void shadow_tie_copies(Shadow *shadow, const WarpClocks *warp, uint32_t mbarrier, uint32_t phase) {
    WarpCopies *copies = &shadow->copies[warp->index];
    for (; copies->first_untied < copies->all.count; copies->first_untied++) {
        Copy *copy = &copies->all.items[copies->first_untied];
        if (copy->mbarrier == NONE) *copy = (Copy){copy->group, copy->done, mbarrier, phase};
    }
}

// Returns how many stay.
static size_t keep_unordered(const Shadow *shadow, Touch *touches, size_t count, const Clock *clock) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t lanes = unordered_lanes(&touches[i], time_of(shadow, &touches[i], clock), clock);
        if (!lanes) continue;
        touches[kept] = touches[i];
        touches[kept].lanes = lanes;
        touches[kept++].doubts |= clock->doubts;
    }
    return kept;
}

void shadow_prune(Shadow *shadow, const Clock *clock) {
    // What an exited warp has left stays for good, and must not be gone through at every barrier.
    if (!clock->doubts && shadow->requests * LANES * MOST_VALUE_WORDS < shadow->kept) return;
    shadow->bulk.count = keep_unordered(shadow, shadow->bulk.items, shadow->bulk.count, clock);
    size_t kept = keep_unordered(shadow, shadow->touches.items, shadow->touches.count, clock);
    shadow->kept = kept;
    shadow->requests = 0;
    for (shadow->touches.count = 0; shadow->touches.count < kept; shadow->touches.count++) {
        Touch *touch = &shadow->touches.items[shadow->touches.count];
        touch->next = first_touch(shadow, touch->word % MOST_LISTS);
        shadow->latest.items[touch->word % MOST_LISTS] = (uint32_t)shadow->touches.count;
    }
    for (size_t warp = 0; !kept && !shadow->bulk.count && warp < clock->size; warp++) {
        WarpCopies *copies = &shadow->copies[warp];
        copies->all.count = copies->first_pending = copies->first_untied = shadow->blind_until[warp] = 0;
    }
}

void shadow_free(Shadow *shadow) {
    ARRAY_FREE(shadow->touches);
    ARRAY_FREE(shadow->bulk);
    ARRAY_FREE(shadow->latest);
    for (size_t warp = 0; warp < MOST_WARPS; warp++)
        ARRAY_FREE(shadow->copies[warp].all);
    clashes_free(&shadow->clashes);
}
